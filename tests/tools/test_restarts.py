"""Whatever happens to the tonals node in mid-passage, every start gets its end, and one ship is one passage."""

import subprocess
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from hydrotone.tools.bench.parts.system import nodes_of, running
from tests.analysed import hydrotone, read_table, write
from tests.live import START_S, eventually, free_endpoint, held, listening
from tests.own_stages import offer
from tests.seas import RATE, add_line, noise


def settings(folder, endpoint):
    """A ship from 12 s to the end of the recording, at 60 s. It is announced by about 25 s."""
    audio = noise(60)
    for order in (2, 3, 4, 5):
        add_line(audio, 21.3 * order, 25, envelope=lambda t: np.clip(t - 12, 0, 1))
    path = write(folder / "20240602T000000Z.wav", audio, RATE)
    lanes = ("--band", "20:130", "--stride", 0.1, "--no-rtfm", "--no-demon", "--no-display")
    return path, *lanes, "--wait-for", 1, "--publish", endpoint, "--out", folder / "out"


@contextmanager
def passage(folder, *options, **process):
    endpoint = free_endpoint()
    with (
        listening(endpoint) as listener,
        running("run", *settings(folder, endpoint), *options, **process) as run,
    ):
        yield run, listener
        eventually(lambda: any(event["event"] == "end" for event in listener.of("events")), START_S)
        run.wait(60)


def numbers(listener, event):
    return sorted(each[event.partition("_")[0]] for each in listener.of("events") if each["event"] == event)


def check_events(folder, listener, passages=1):
    assert (
        numbers(listener, "track_start") == numbers(listener, "track_end") == sorted({*numbers(listener, "track_end")})
    )
    assert numbers(listener, "vessel_start") == numbers(listener, "vessel_end")
    assert len(numbers(listener, "vessel_end")) == passages
    assert hydrotone("export", folder / "out").returncode == 0
    names = {"gap": "gap", "vessel_end": "vessel"}
    published = [(names[e["event"]], e["start_s"], e["end_s"]) for e in listener.of("events") if e["event"] in names]
    rows = read_table(folder / "out" / "export" / "events.csv")
    assert sorted((row["event"], float(row["start_s"]), float(row["end_s"])) for row in rows) == sorted(published)
    return sorted(published)


def test_after_a_kill(tmp_path):
    with passage(tmp_path, "--speed", 8, "--stages", f"hold.folder={tmp_path}", env=offer(tmp_path)) as (run, listener):
        listener.next("events", lambda event: event["event"] == "vessel_start", START_S)
        with held(tmp_path):  # so that some audio dies with it
            nodes_of(run)["tonals"].kill()
    gap, ship = check_events(tmp_path, listener)
    assert ship[1] < gap[1] < gap[2] < ship[2] == 60
    assert len(numbers(listener, "track_end")) == 8


def test_after_a_separate_node_is_killed_with_its_supervisor(tmp_path):
    endpoint = free_endpoint()
    links = ",".join(f"{node}={free_endpoint()}" for node in ("bus", "tonals", "recorder"))
    given = (*settings(tmp_path, endpoint), "--speed", 8, "--links", links)
    with listening(endpoint) as listener, ExitStack() as nodes:

        def start(node):
            return nodes.enter_context(running("node", node, *given))

        source, supervisor, _, _ = map(start, ("source", "tonals", "bus", "recorder"))
        listener.next("events", lambda event: event["event"] == "vessel_start", START_S)
        tonals = nodes_of(supervisor)["tonals"]
        supervisor.suspend()
        tonals.kill()
        supervisor.kill()
        start("tonals")
        assert source.wait(START_S) == 0
        eventually(lambda: listener.of("events")[-1]["event"] == "end")
    assert check_events(tmp_path, listener)[-1][2] == 60


@pytest.mark.parametrize(
    ("stage", "tracks"),
    [("tracks:TrackStage", 8), ("track_events:TrackEventStage", 4), ("vessels:VesselStage", 4)],
)
def test_after_a_stage_raises(tmp_path, stage, tracks):
    fault = f"fault.method=hydrotone.stream.stages.{stage}.process,fault.at_s=40"
    process = {"env": offer(tmp_path), "stderr": subprocess.PIPE, "text": True}
    with passage(tmp_path, "--speed", "max", "--stages", fault, **process) as (run, listener):
        log = run.communicate(timeout=START_S)[1]
    name = stage.partition(":")[0]
    assert run.returncode == 1
    assert f"the stage {name} failed at 40 s" in log
    assert "ZeroDivisionError: a made-up fault" in log
    assert check_events(tmp_path, listener)[-1][2] == 60
    assert len(numbers(listener, "track_end")) == tracks
    assert len(listener.of("sbl")) == 596  # the other stages went on
    assert listener.of("status")[-1]["rejected"] == 0


def test_a_stage_that_keeps_raising_still_ends_its_passage(tmp_path):
    fault = "fault.method=hydrotone.stream.stages.vessels:VesselStage.process,fault.at_s=40,fault.times=1000"
    with passage(tmp_path, "--speed", 20, "--stages", fault, env=offer(tmp_path)) as (_, listener):
        status = listener.next("status", lambda status: status["failed"], START_S)
    assert status["warnings"] == ["the stage vessels failed: see the log"]
    check_events(tmp_path, listener)
