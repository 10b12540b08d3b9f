"""Stages that work ahead in other processes."""

import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import psutil
import pytest

from hydrotone.algorithms.simulate import Sea, demo_ships, ring_array
from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.memory import MemorySource
from hydrotone.stream.net.bodies import as_map
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.ahead import usable_cores
from hydrotone.stream.stages.pipeline import process
from hydrotone.stream.stages.registry import BUILT_IN_KINDS
from tests.analysed import BAND, RATE, hydrotone, tones, write


class WithGap(MemorySource):
    def blocks(self):
        return (block for number, block in enumerate(super().blocks()) if number != 9)


class Failing(MemorySource):
    def blocks(self):
        yield from super().blocks()
        raise UserError("the disk is gone")


def workers(parent=None):
    return [child for child in psutil.Process(parent).children() if "hydrotone.stream.stages.ahead" in child.cmdline()]


def started(seconds=200, source=MemorySource):
    settings = Settings(rate=RATE, band=BAND)
    return process(source(tones(seconds), settings), settings, cores=2)


@pytest.mark.parametrize(("channels", "cores"), [(1, 2), (1, 8), (4, 2)])
def test_every_message_is_the_same_on_any_number_of_cores(tmp_path, channels, cores):
    positions = ring_array(channels)
    np.savetxt(tmp_path / "array.csv", positions, delimiter=",", header="x,y,z", comments="")
    settings = Settings(rate=4000, band=(0, 400), array=tmp_path / "array.csv" if channels > 1 else None)
    audio = Sea(4000, positions, demo_ships()).read(30 * 4000)

    def published(cores):
        messages = process(WithGap(audio, settings), settings, "run", cores=cores)
        return [(m.kind, m.start_s, m.end_s, as_map(m.body)) for m in messages if BUILT_IN_KINDS[m.kind].public]

    alone, shared = published(1), published(cores)
    assert {"sbl", "tonals", "demon", "rtfm", "events", "levels"} <= {kind for kind, *_ in alone}
    assert any(body["lines"] for kind, *_, body in alone if kind == "tonals")
    np.testing.assert_equal(shared, alone)
    assert not workers()


def test_the_command_writes_the_same_tables(tmp_path):
    audio = write(tmp_path / "a.wav", tones(20))
    for cores in "12":
        assert (
            hydrotone("analyze", audio, "--band", "10:200", "--cores", cores, "--out", tmp_path / cores).returncode == 0
        )
    assert len((tmp_path / "1/detections.csv").read_text().splitlines()) > 30
    assert (tmp_path / "1/detections.csv").read_text() == (tmp_path / "2/detections.csv").read_text()


@pytest.mark.parametrize(("seconds", "shared"), [(10, False), (3600, True)])
def test_only_long_audio_is_shared_unasked(seconds, shared):
    settings = Settings(rate=RATE, band=BAND)
    with closing(process(MemorySource(tones(seconds), settings), settings, cores=None)) as messages:
        next(messages)
        assert bool(workers()) == (shared and usable_cores() > 1)
    assert not workers()


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    write(tmp_path / "a.wav", tones(6))
    (tmp_path / "script.py").write_text(
        "import multiprocessing\n"
        "from hydrotone.stream import analyze\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print('begun', flush=True)\n"
        "print(len(analyze('a.wav', band=(10, 200), cores=2).tracks))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["begun", "2"], "")


def test_a_worker_that_dies_is_named():
    messages = started()
    next(messages)
    workers()[0].kill()
    with pytest.raises(UserError, match="ended with status"):
        list(messages)
    assert not workers()


def test_what_was_read_before_the_input_failed_is_analysed():
    ends_s = []
    with pytest.raises(UserError, match="the disk is gone"):
        ends_s.extend(message.end_s for message in started(10, Failing) if message.kind == "tonals")
    assert ends_s[-1] > 9.5


def test_workers_end_when_the_caller_is_killed():
    script = "from tests.stream.test_cores import started; run = started(); next(run); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], **pipes, stderr=subprocess.PIPE, env=environment) as caller:
        caller.stdout.readline()
        assert workers(caller.pid)
        caller.kill()
        assert caller.communicate(timeout=120)[1] == b""  # the workers hold this pipe open for as long as they live


@pytest.mark.parametrize("cores", [0, 1.5, "2"])
def test_cores_must_be_a_whole_number(cores):
    with pytest.raises(UserError, match="cores"):
        analyze(tones(2), rate=RATE, band=BAND, cores=cores)
