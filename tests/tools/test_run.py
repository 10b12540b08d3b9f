"""`run`, `demo` and `monitor` as a user starts them."""

import json
import os
import signal
import socket
import subprocess
import urllib.request
from collections import defaultdict

import msgpack
import pytest
import soundfile
import zmq

from hydrotone.stream import analyze
from hydrotone.stream.live.plan import Plan
from hydrotone.stream.live.supervisor import Supervisor
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.reader import Store
from hydrotone.tools.bench.parts.system import HYDROTONE, free_address, nodes_of, running
from tests.live import RATE, START_S, TONE_HZ, eventually, free_endpoint, is_alive, listening, tone
from tests.systems import posix_only, press_ctrl_c

TEXT = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture
def recording(tmp_path):
    soundfile.write(tmp_path / "sea.wav", tone(12, channels=2), RATE, "FLOAT")
    return tmp_path / "sea.wav"


def collect(endpoint):
    """A client with nothing of Hydrotone's, which reads until the stream has ended."""
    messages = defaultdict(list)
    with zmq.Context() as context, context.socket(zmq.SUB) as client:
        client.rcvtimeo = 1000 * START_S
        client.subscribe("")
        client.connect(endpoint)
        while not messages["status"] or messages["status"][-1]["state"] != "ended":
            topic, payload = client.recv_multipart()
            messages[topic.decode().split("/")[0]].append(msgpack.unpackb(payload))
    return messages


@pytest.mark.parametrize("way", ["paced", "piped"])
def test_a_replay_delivers_every_window_and_the_detections_of_analyze(recording, tmp_path, way):
    endpoint = free_endpoint()
    source = [recording, "--speed", 6] if way == "paced" else ["-"]
    options = ["--no-display", "--publish", endpoint, "--wait-for", 1, "--out", tmp_path / "out", "--all-detections"]
    with recording.open("rb") as file, running("run", *source, *options, stdin=file) as run:
        messages = collect(endpoint)
        assert run.wait(60) == 0
    assert [frame["end_s"] for frame in messages["sbl"]] == pytest.approx([0.5 + n / 20 for n in range(231)])
    for kind in ("sbl", "fft", "lofar", "tonals", "rtfm", "events"):
        assert [message["seq"] for message in messages[kind]] == list(range(len(messages[kind]) or 1))
    assert [event["event"] for event in messages["events"]].count("end") == 1
    status = messages["status"][-1]
    assert (status["analysed_s"], status["gaps"], status["shed"], status["rejected"]) == (pytest.approx(12), 0, {}, 0)
    if way == "paced":
        assert messages["sbl"][-1]["captured"] - messages["sbl"][0]["captured"] > 1

    expected = analyze(recording, all_detections=True, rtfm=False).detections.frequency_hz
    store = Store(tmp_path / "out")
    assert expected[-1] == pytest.approx(TONE_HZ, abs=0.1)
    assert [line["frequency_hz"] for each in messages["tonals"] for line in each["lines"]] == pytest.approx(expected)
    assert [row.frequency_hz for row in store.detections(status["run"])] == pytest.approx(expected)


def test_a_replay_waits_for_monitors_and_then_keeps_the_display(recording):
    endpoint, page = free_endpoint(), free_address()
    options = ["--publish", endpoint, "--http", page, "--wait-for", 2, "--speed", 3, "--no-rtfm", "--no-demon"]
    with running("run", recording, *options, **TEXT) as run, running("monitor", endpoint, **TEXT) as table:
        assert any("1 of 2 have joined" in line for line in run.stderr)
        with running("monitor", endpoint, "--json", "--kinds", "sbl", **TEXT) as lines:
            first = json.loads(lines.stdout.readline())
        assert (first["kind"], first["seq"], first["start_s"]) == ("sbl", 0, 0)
        assert len(first["level_db"]) > 1000
        assert any("239.9" in line or "240.0" in line for line in table.stdout)
        assert any("has ended" in line for line in run.stdout)
        assert urllib.request.urlopen(f"http://{page}/").status == 200
        press_ctrl_c(run)
        assert run.wait(30) == 0
        assert "Traceback" not in run.stderr.read()


def test_a_killed_replay_goes_on_where_it_was(recording):
    endpoint = free_endpoint()
    options = ["--no-display", "--no-rtfm", "--no-demon", "--publish", endpoint, "--wait-for", 1, "--speed", 3]
    with listening(endpoint) as listener, running("run", recording, *options) as run:
        listener.next("tonals", lambda tonals: tonals["end_s"] > 3, START_S)
        nodes_of(run)["source"].kill()
        assert run.wait(60) == 0
        eventually(lambda: listener.of("events")[-1]["event"] == "end")
    tonals = listener.of("tonals")
    resumed = [each for each in tonals if each["run"] != tonals[0]["run"]]
    assert resumed[0]["start_s"] > 1
    assert resumed[-1]["end_s"] == pytest.approx(12)


def test_the_demo_needs_nothing_and_leaves_no_orphans_when_killed(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("litter")))  # a killed demo leaves its array file
    endpoint = free_endpoint()
    options = ["--publish", endpoint, "--http", free_address(), "--speed", "max", "--no-browser"]
    with listening(endpoint) as listener, running("demo", *options, cwd=tmp_path) as demo:
        listener.next("tonals", lambda tonals: any(line["bearing_deg"] for line in tonals["lines"]), START_S)
        eventually(lambda: all(listener.of(kind) for kind in ("rtfm", "demon", "bearings", "lofar")))
        nodes = nodes_of(demo)
        if os.name == "posix":  # where the system wakes a stopped orphan
            nodes["rtfm"].suspend()
        demo.kill()
    assert nodes.keys() == {"source", "bus", "tonals", "demon", "rtfm", "display"}
    eventually(lambda: not any(map(is_alive, nodes.values())))
    assert not list(tmp_path.iterdir())


@posix_only
@pytest.mark.parametrize("nohup", [False, True])
def test_a_closed_terminal_stops_the_stream_in_order_except_under_nohup(tmp_path, nohup):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN if nohup else lambda *_: None)
    try:
        with Supervisor(Plan.private(Settings(), tmp_path)) as supervisor:
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert supervisor.interrupted != nohup


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no source"),
        (["nothing.wav"], "nothing.wav"),
        (["sea.wav", "--band", "0:5000"], "--band"),
        (["sea.wav", "--to", "0.2"], "too short"),
        (["sea.wav", "--publish", "TAKEN"], "in use"),
        (["sea.wav", "--speed", "fast"], "or max"),
        (["sea.wav", "--name", "../up"], "--name"),
        (["tcp://127.0.0.1:1"], "--rate"),
        (["-", "--loop"], "files only"),
    ],
)
def test_a_mistake_gets_one_line_and_makes_no_folder(recording, tmp_path, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [argument.replace("TAKEN", f"127.0.0.1:{taken.getsockname()[1]}") for argument in arguments]
        options = ["--no-display", "--no-rtfm", "--no-demon", "--out", "out", "--publish", free_endpoint()]
        done = subprocess.run([*HYDROTONE, "run", *options, *arguments], cwd=tmp_path, **TEXT)
    assert done.returncode == 1
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_no_place_for_the_kernels_gets_one_line(recording, monkeypatch):
    # Root can write anywhere, so Numba is left only the folder that nobody has named.
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    options = ["--no-display", "--no-rtfm", "--no-demon", "--publish", free_endpoint()]
    done = subprocess.run([*HYDROTONE, "run", recording, *options], **TEXT)
    assert done.returncode == 1
    assert "set NUMBA_CACHE_DIR" in done.stderr
    assert done.stderr.count("\n") == 1
