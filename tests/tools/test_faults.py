"""A live run comes back from each fault by itself, and accounts for the time that it missed."""

import json
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, nullcontext
from pathlib import Path

import psutil
import pytest

from hydrotone.stream.live.stage_node import MAIN_BACKLOG_S
from hydrotone.stream.store.reader import Store
from hydrotone.tools.bench.parts.system import feeding, free_address, nodes_of, running
from tests.live import RATE, START_S, eventually, free_endpoint, held, listening, tone
from tests.own_stages import offer
from tests.systems import posix_only, terminate

SIDE_NODES = ("demon", "rtfm", "recorder", "display")


@contextmanager
def live_run(*options, **process):
    endpoint = free_endpoint()
    with (
        feeding(tone(60), RATE) as feed,
        listening(endpoint) as listener,
        running("run", feed, "--rate", RATE, "--publish", endpoint, *options, **process) as run,
    ):
        listener.hears_tone(START_S)
        yield run, listener


def holdable_run(folder, *options):
    return live_run(*options, "--stages", f"hold.folder={folder}", cwd=folder, env=offer(folder))


@pytest.mark.parametrize("fault", [psutil.Process.kill, psutil.Process.suspend], ids=["killed", "stopped"])
def test_every_node_comes_back(tmp_path, fault):
    page = free_address()
    with holdable_run(tmp_path, "--http", page, "--name", "buoy") as (run, listener):
        for victims in (SIDE_NODES, ["tonals"], ["bus"], ["source"]):
            for node in victims:
                with held(tmp_path) if node == "tonals" else nullcontext():  # between two strides it would lose nothing
                    fault(nodes_of(run)[node])
            back = {"state": "running", "restarts": 1}
            listener.next("status", lambda status, v=victims, b=back: all(status["nodes"][node] == b for node in v))
            listener.hears_tone()
            if victims == SIDE_NODES:
                assert listener.of("status")[-1]["gaps"] == 0
        listener.next("rtfm")
        assert urllib.request.urlopen(f"http://{page}/").status == 200
        status = listener.check_accounts()
        assert status["gaps"] >= 2
        terminate(run)
        assert run.wait(30) == 0
        eventually(lambda: listener.of("status")[-1]["state"] == "ended")

    begun = [(event["run"], event["track"]) for event in listener.of("events") if event["event"] == "track_start"]
    assert len(begun) == len(set(begun)) >= 3
    store = Store(tmp_path / "buoy")
    first, second = store.runs()
    announced = [event for event in listener.of("events") if event["event"] == "gap"]
    for each in (first, second):
        assert any(event.event == "gap" for event in store.events(each.run))
        assert any(event["run"] == each.run for event in announced)
    assert second.end_s == pytest.approx(listener.of("tonals")[-1]["end_s"], abs=0.1)


def test_a_node_that_falls_behind_sheds_and_counts(tmp_path):
    with holdable_run(tmp_path, "--no-display", "--no-rtfm", "--no-demon") as (_, listener):
        listener.next("tonals", lambda tonals: any(line["age_s"] > 2 for line in tonals["lines"]))
        with held(tmp_path):
            since = time.time()
            listener.next("status", lambda _: time.time() - since > MAIN_BACKLOG_S + 0.5)
        listener.hears_tone()
        listener.next("status", lambda status: status["shed"])
        status = listener.check_accounts()
    assert status["shed"]["tonals"] * 0.05 == pytest.approx(status["gap_s"], abs=0.01)
    assert status["nodes"]["tonals"]["restarts"] == 0
    assert len({line["track"] for each in listener.of("tonals") for line in each["lines"]}) == 1


def health(address):
    try:
        return json.load(urllib.request.urlopen(f"http://{address}/health")), True
    except urllib.error.HTTPError as error:
        return json.load(error), False


@posix_only
def test_a_full_disk_is_reported_and_the_feed_goes_on(tmp_path):
    small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && exec "$@"', str(tmp_path)]
    if subprocess.run(["env", *small_disk, "true"], capture_output=True).returncode:
        pytest.skip("a small disk needs unshare and user namespaces")
    metrics = free_address()
    options = ["--no-display", "--no-rtfm", "--no-demon", "--out", tmp_path, "--metrics", metrics]
    with live_run(*options, prefix=small_disk) as (run, listener):
        eventually(lambda: health(metrics) == ({"hydrotone": []}, True))
        disk = Path(f"/proc/{run.pid}/root{tmp_path}")
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(5 << 20))
        listener.next("status", lambda status: "cannot store" in str(status["warnings"]))
        assert not health(metrics)[1]
        listener.hears_tone()
        (disk / "filler").unlink()
        listener.next("status", lambda status: not status["warnings"])
        assert listener.check_accounts()["gaps"] == 0
        text = urllib.request.urlopen(f"http://{metrics}/metrics").read().decode()
    assert 'hydrotone_running{stream="hydrotone"} 1.0' in text
    assert 'hydrotone_node_restarts_total{node="recorder",stream="hydrotone"} 0.0' in text
