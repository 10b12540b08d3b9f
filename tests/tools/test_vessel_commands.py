"""`--each`, `library`, `--library` and `--on-event`, as a user runs them."""

import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from hydrotone.algorithms.simulate import Line, Propeller, Sea, Ship, ring_array
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kinds import Status
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.library import Library
from hydrotone.stream.live.alarms import MOST_RUNNING, Alarms
from tests.analysed import hydrotone, read_table, tones, write
from tests.live import START_S, eventually, free_endpoint
from tests.stored import message

RATE = 4000
LANES = ("--band", "0:250", "--stride", 0.25)


def ship(orders, generator_hz, pace=1.0):
    lines = [Line(7.3 * pace * order, 22 + order * order % 9) for order in orders] + [Line(generator_hz, 25)]
    return Ship(tuple(lines), Propeller(2.9 * pace, 4, 12, (0.12, 0.06, 0.06, 0.3)))


def clip(path, vessel, seed=0):
    return write(path, Sea(RATE, ring_array(1), [vessel], seed).read(30 * RATE), RATE)


FERRY = (3, 4, 6, 9, 10, 13, 17, 18, 22, 25, 29), 141.2


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    (folder / "in").mkdir()
    clip(folder / "in" / "ferry" / "20240601T120000Z.wav", ship(*FERRY))
    clip(folder / "in" / "tug" / "20240601T120000Z.wav", replace(ship(*FERRY, 1.3), lines=()))
    write(folder / "in" / "hum.wav", tones(5, rate=1000), 1000)
    write(folder / "in" / "short.wav", tones(0.2, rate=1000), 1000)
    options = ("--each", "--out", folder / "out", *LANES, "--end-to-end-db", 170)
    return folder, hydrotone("analyze", folder / "in", *options)


def test_each_file_is_a_stream_of_its_own(clips):
    folder, done = clips
    assert done.returncode == 3, done.stderr
    assert "skipped short.wav" in done.stderr
    ferry, tug = read_table(folder / "out" / "vessels.csv")
    assert (ferry["file"], tug["file"]) == ("ferry/20240601T120000Z.wav", "tug/20240601T120000Z.wav")
    assert [float(row["shaft_hz"]) for row in (ferry, tug)] == pytest.approx([2.9, 3.77], rel=0.01)
    assert [float(row["peak_db_re_1upa"]) - float(row["peak_db"]) for row in (ferry, tug)] == pytest.approx(
        [167, 167], abs=0.02
    )
    tracks = read_table(folder / "out" / "tracks.csv")
    assert {(row["file"], row["vessel"]) for row in tracks} == {(ferry["file"], "1"), ("hum.wav", "")}
    hours = read_table(folder / "out" / "presence.csv")
    assert [(row["analysed_s"], row["passages"]) for row in hours] == [("30.0", "1"), ("5.0", "0"), ("30.0", "1")]


def test_a_passage_is_a_raven_selection(clips, tmp_path):
    assert hydrotone("export", clips[0] / "out", "--format", "raven", "--out", tmp_path).returncode == 0
    (row,) = read_table(tmp_path / "run001-20240601T120000Z-vessels.selections.txt", "\t")
    assert [row[name] for name in ("End Time (s)", "High Freq (Hz)", "Blades")] == ["30.0", "250.0", "4"]


def test_a_ship_that_returns_faster_is_named_and_a_stranger_is_not(clips, tmp_path):
    library, add = tmp_path / "ships", ("add", tmp_path / "ships", clips[0] / "out", "--vessel", 1, "--name", "=Ferry")
    assert "add --run" in hydrotone("library", *add).stderr
    assert hydrotone("library", *add, "--run", "ferry/20240601T120000Z.wav").returncode == 0
    clip(tmp_path / "in" / "again.wav", ship(*FERRY, pace=1.07), seed=1)
    clip(tmp_path / "in" / "other.wav", ship((3, 5, 7, 8, 10, 12, 15, 16, 21, 25, 28), 133.0), seed=2)
    done = hydrotone("analyze", tmp_path / "in", "--each", "--out", tmp_path / "out", *LANES, "--library", library)
    assert done.returncode == 0, done.stderr
    again, other = read_table(tmp_path / "out" / "vessels.csv")
    assert (again["match"], other["match"], other["match_score"]) == ("'=Ferry", "", "")
    assert float(again["match_score"]) > 0.9

    _, again, other = map(str.split, hydrotone("library", "match", library, tmp_path / "out").stdout.splitlines())
    assert (again[-2], other[-2]) == ("yes", "no")
    assert float(again[-1]) > 0.6 > float(other[-1])
    assert "=Ferry" in hydrotone("library", "list", library).stdout
    assert hydrotone("library", "remove", library, "=Ferry").returncode == 0
    assert Library(library).entries() == []

    with closing(sqlite3.connect(library)) as database:
        database.execute("PRAGMA user_version = 2")
    done = hydrotone("analyze", tmp_path / "in", "--out", tmp_path / "new", "--library", library)
    assert "newer Hydrotone" in done.stderr
    assert not (tmp_path / "new").exists()


def program(folder, then):
    """Writes its event to a file of its own, and then does something else."""
    script = folder / "on event.py"
    name = "f'{event[\"event\"]}-{os.getpid()}'"
    script.write_text(
        "import json, os, pathlib, sys, time\nevent = json.load(sys.stdin)\n"
        f"path = pathlib.Path(sys.argv[1], {name})\npath.write_text(json.dumps(event))\n"
        f"path.rename(path.with_suffix('.json'))\n{then}"
    )
    return shlex.join(each.replace("\\", "/") for each in (sys.executable, str(script), str(folder)))


def events_in(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]


UNTIL_RELEASED = "for _ in range(600):\n    time.sleep(0 if path.with_name('release').exists() else 0.5)"


def test_a_program_hears_of_a_vessel_and_does_not_hold_up_the_run(clips, tmp_path):
    lanes = (*LANES, "--no-rtfm", "--no-display", "--speed", "max", "--publish", free_endpoint())
    command = [sys.executable, "-c", "from hydrotone.tools.cli import main; main()", "run", clips[0] / "in" / "ferry"]
    try:
        words = [*command, *lanes, "--on-event", program(tmp_path, UNTIL_RELEASED)]
        assert subprocess.run(list(map(str, words)), timeout=START_S / 2, check=False).returncode == 0
        eventually(lambda: len(events_in(tmp_path)) == 2)
    finally:
        (tmp_path / "release").touch()
    end, start = events_in(tmp_path)
    assert (start["event"], end["event"], end["blades"]) == ("vessel_start", "vessel_end", 4)


def test_an_outage_is_told_once_and_a_failure_is_logged(tmp_path, caplog):
    alarms = Alarms(program(tmp_path, "sys.exit(7)"))

    def status(state):
        alarms.hear_status(Message("status", "a", 0.0, 5.0, None, 0.0, Status(state)), "north")

    for state in ("starting", "running", "stalled", "stalled", "running"):
        status(state)
    for end_s in (6, 9):
        alarms.hear_event(message("events", 5, end_s, event="gap"), "north")
    alarms.hear_event(message("events", 5, 9, event="track_start", track=1, frequency_hz=50), "north")
    eventually(lambda: status("running") or caplog.text.count("status 7") == 3, START_S)
    alarms.close()
    assert [event["event"] for event in events_in(tmp_path)] == ["gap", "resumed", "stalled"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_programs_that_hang_do_not_pile_up(tmp_path, caplog):
    alarms = Alarms(shlex.join(["sh", "-c", 'while [ ! -e "$0" ]; do sleep 0.2; done', str(tmp_path / "release")]))
    for start_s in range(MOST_RUNNING + 2):
        alarms.hear_event(message("events", start_s, start_s + 0.5, event="gap"), "north")
    alarms.close()
    (tmp_path / "release").touch()
    assert caplog.text.count("the oldest is ended") == 2


@pytest.mark.parametrize("text", ["./no-such-program", "", "python 'alarm.py"])
def test_a_program_that_cannot_run_is_refused(text):
    with pytest.raises(UserError, match="--on-event"):
        Alarms(text)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no #! line")
@pytest.mark.parametrize(
    ("text", "cause"),
    [(b"echo hello\n", "#!/bin/sh"), (b"#!/bin/sh\r\necho\r\n", "line ends"), (b"#!/no/such/sh -e\n", "/no/such/sh")],
)
def test_a_script_that_would_fail_at_the_first_alarm_is_refused_at_the_start(tmp_path, text, cause):
    script = tmp_path / "alarm.sh"
    script.write_bytes(text)
    script.chmod(0o700)
    with pytest.raises(UserError, match=cause):
        Alarms(str(script))
    script.write_text("#! /bin/sh -e\necho hello\n")
    Alarms(str(script)).close()
