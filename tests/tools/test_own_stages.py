"""Stages of another package, through the commands as a user runs them."""

import json
import re

import numpy as np
import pytest

from hydrotone.stream.core.kinds import TONALS
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages import Gram, Stage, StageSpec
from hydrotone.stream.stages.pipeline import warm_up
from hydrotone.stream.store.reader import Store
from hydrotone.tools.bench.parts.system import running
from tests.analysed import hydrotone, read_table, tones, write
from tests.display import ask_desk, desk_of
from tests.live import START_S, free_endpoint
from tests.own_stages import EXAMPLE, ROOT, offer

FLAGS = ("--band", "50:150", "--no-rtfm", "--no-demon", "--stride", 0.25)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return offer(tmp_path_factory.mktemp("packages"))


def test_the_manual_shows_the_example_as_it_is():
    assert (EXAMPLE / "hydrotone_crowd.py").read_text("utf-8") in (ROOT / "docs/stages.md").read_text("utf-8")


def test_a_stage_is_published_stored_exported_and_drawn(tmp_path, env):
    path, out, endpoint = write(tmp_path / "a.wav", tones(6)), tmp_path / "out", free_endpoint()
    monitor = ("monitor", endpoint, "--json", "--kinds", "crowd,levels")
    with (tmp_path / "heard").open("w") as heard, running(*monitor, env=env, stdout=heard):
        live = ("--no-display", "--speed", "max", "--wait-for", 1, "--publish", endpoint, "--out", out)
        done = hydrotone("run", path, *FLAGS, *live, "--stages", "crowd,excess", env=env, timeout=START_S)
    assert done.returncode == 0, done.stderr
    published = [json.loads(line) for line in (tmp_path / "heard").read_text().splitlines()]
    assert [(each["end_s"], each["lines"]) for each in published if each["kind"] == "crowd"][1:] == [
        (s, 2) for s in range(2, 7)
    ]
    assert [each["audio_s"] for each in published if each["kind"] == "levels"] == [6]

    # From here on the package is not installed.
    for name in ("csv", "npz"):
        assert hydrotone("export", out, "--format", name).returncode == 0
    rows = read_table(out / "export" / "crowd.csv")
    assert list(rows[0]) == ["start_s", "end_s", "utc", "lines", "strongest_track", "strongest_hz"]
    assert (len(rows), rows[-1]["lines"], len(read_table(out / "export" / "levels.csv"))) == (6, "2", 1)
    plain, beam = (np.load(out / "export" / name)["over_db"] for name in ("excess.npz", "excess-beam2.npz"))
    np.testing.assert_allclose(beam, plain + 10, atol=0.51)
    shown = ask_desk(desk_of(out), details=True)
    assert (shown["axes"]["excess"]["title"], shown["tables"]["crowd"]["cells"]["lines"]) == ("Excess", 2)


def test_an_archive_job_gives_the_serial_rows(tmp_path, env):
    path = write(tmp_path / "20240601T235845Z.wav", np.concatenate([tones(60, [80]), tones(110, [61.3, 143.7])]))
    (tmp_path / "site.toml").write_text("[stages.crowd]\nleast_snr_db = 15\n[stages.excess]\n")
    for name, more in ("serial", ()), ("shared", ("--workers", 2)):
        done = hydrotone(
            "analyze", path, "--out", tmp_path / name, *FLAGS, "--config", tmp_path / "site.toml", *more, env=env
        )
        assert done.returncode == 0, done.stderr
    serial, shared = (read_table(tmp_path / name / "crowd.csv") for name in ("serial", "shared"))
    assert [(row["utc"], row["lines"]) for row in shared] == [(row["utc"], row["lines"]) for row in serial]
    assert {row["strongest_track"] for row in shared[70:]} <= {
        row["track"] for row in read_table(tmp_path / "shared/tracks.csv")[1:]
    }
    serial, shared = (read_table(tmp_path / name / "levels.csv") for name in ("serial", "shared"))
    assert len(serial) == 4
    assert shared == serial
    store = Store(tmp_path / "shared")
    assert store.beams(store.runs()[0].run, "excess") == [0, 2]

    assert hydrotone("analyze", path, "--to", 5, "--out", tmp_path / "serial", *FLAGS, "--overwrite").returncode == 0
    assert not (tmp_path / "serial" / "crowd.csv").exists()


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ("crowds", "no stage named 'crowds' is installed: choose from .*crowd, "),
        ("crowd.least_snr=3", "crowd.least_snr: it has no such setting"),
        ("crowd.least_snr_db=loud", "crowd.least_snr_db: .*number"),
        ("fed,excess", "fed takes excess, which no stage before it makes"),
        ("early", "early takes from a node that source feeds"),
        ("late", "after the join, where there is no band"),
        ("twin", "makes sbl, a name that is taken"),
    ],
)
def test_a_stage_that_does_not_fit_is_refused_in_one_line(env, stages, cause):
    done = hydrotone("node", "bus", "--publish", free_endpoint(), "--stages", stages, env=env, timeout=60)
    assert done.returncode == 1
    assert re.fullmatch(f".*{cause}.*\n", done.stderr)


def test_a_tuple_without_its_comma_is_named():
    with pytest.raises(ValueError, match="`takes` of the stage mine must be a tuple"):
        StageSpec("mine", Stage, takes=TONALS, makes=())
    with pytest.raises(ValueError, match=re.escape("such as ('level_db',)")):
        Gram("Mine", "level_db")


def test_a_stage_may_return_nothing(tmp_path, env):
    path = write(tmp_path / "a.wav", tones(2))
    done = hydrotone("analyze", path, "--out", tmp_path / "out", *FLAGS, "--stages", "printer", env=env)
    assert done.returncode == 0, done.stderr
    assert "heard until 2 s" in done.stdout + done.stderr


def test_analyze_stops_at_a_stage_that_raises_and_shows_where(tmp_path, env):
    warm_up(Settings())  # or the command would, and meet the fault there
    fault = "fault.method=hydrotone.stream.stages.families:FamilyStage.process,fault.at_s=2"
    done = hydrotone(
        "analyze", write(tmp_path / "a.wav", tones(4)), "--out", tmp_path / "out", *FLAGS, "--stages", fault, env=env
    )
    assert done.returncode == 1
    assert "own_stages.py" in done.stderr
    assert "the stage families failed at 2 s" in done.stderr.splitlines()[-1]
