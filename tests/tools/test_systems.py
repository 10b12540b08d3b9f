"""What differs most between systems: names of files, pipes, and the ways in which a user stops a command."""

import os
import subprocess
import urllib.request

import pytest
import soundfile

from hydrotone.stream.core import system
from hydrotone.stream.live.plan import Plan
from hydrotone.stream.live.supervisor import Supervisor
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.reader import Store
from hydrotone.tools.bench.parts.system import free_address, nodes_of, running
from tests.analysed import RATE, hydrotone, read_table, tones, write
from tests.live import START_S, eventually, free_endpoint, is_alive, listening
from tests.systems import close_terminal, press_ctrl_c

LIGHT = ("--band", "50:150", "--no-rtfm", "--no-demon")


def test_any_name_and_an_old_date_pass_through_analyze_export_and_view(tmp_path):
    folder, page = tmp_path / "Tromsø 海 #1 100%", free_address()
    folder.mkdir()
    with (folder / "bøye 海[1].flac").open("wb") as file:
        soundfile.write(file, tones(4), RATE, format="FLAC")
    (folder / "bøye 海1.flac").write_text("what the name would match as a pattern")
    as_windows_logs = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    arguments = (folder / "bøye 海[1].flac", "--start", "1965-03-01T12:00:00Z", *LIGHT, "--out", folder / "out")
    done = hydrotone("analyze", *arguments, **as_windows_logs)
    assert done.returncode == 0, done.stderr
    assert "bøye \\u6d77[1].flac" in done.stdout
    assert (folder / "out" / "hydrotone-1965-03-01.sqlite").exists()
    assert hydrotone("export", folder / "out", **as_windows_logs).returncode == 0
    assert len(read_table(folder / "out" / "export" / "tracks.csv")) == 2
    with running("view", folder / "out", "--http", page, "--no-browser", stdout=subprocess.PIPE) as view:
        assert page.encode() in view.stdout.readline()
        assert urllib.request.urlopen(f"http://{page}/").status == 200
        press_ctrl_c(view)
        assert view.wait(30) == 0


@pytest.mark.parametrize("stop", [press_ctrl_c, close_terminal])
def test_a_run_on_a_silent_pipe_stops_in_order_and_leaves_no_process(tmp_path, stop):
    endpoint = free_endpoint()
    options = (*LIGHT, "--no-display", "--publish", endpoint, "--wait-for", 1, "--out", tmp_path / "out")
    with listening(endpoint) as listener, running("run", "-", *options, stdin=subprocess.PIPE) as run:
        run.stdin.write(write(tmp_path / "a.wav", tones(8)).read_bytes()[:-400])
        run.stdin.flush()
        listener.next("tonals", lambda tonals: tonals["end_s"] > 6, START_S)
        nodes = nodes_of(run).values()
        stop(run)
        assert run.wait(30) == 0
        eventually(lambda: listener.of("events")[-1]["event"] == "end")
    eventually(lambda: not any(map(is_alive, nodes)))
    store = Store(tmp_path / "out")
    assert [event.event for event in store.events(store.runs()[0].run)].count("track_end") == 2


def test_ctrl_c_ends_a_monitor_that_hears_nothing():
    with running("monitor", free_endpoint(), stdout=subprocess.PIPE) as monitor:
        assert b"Waiting" in monitor.stdout.readline()
        press_ctrl_c(monitor)
        assert monitor.wait(30) == 130


def test_without_socket_files_a_run_is_linked_by_ports_with_a_key_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "HAS_SOCKET_FILES", False)
    given = {"band": "50:150", "rtfm": False, "demon": False, "display": False, "speed": "max"}
    settings = Settings(source=[write(tmp_path / "a.wav", tones(2))], publish=free_endpoint(), **given)
    plan = Plan.private(settings, tmp_path)
    assert all(inbox.startswith("tcp://127.0.0.1:") for inbox in plan.inboxes.values())
    assert plan.link_key not in (None, Plan.private(settings, tmp_path).link_key)
    with Supervisor(plan) as supervisor:
        for node in plan.awaited:
            supervisor.start(node)
        assert supervisor.watch(until=supervisor.is_delivered)
