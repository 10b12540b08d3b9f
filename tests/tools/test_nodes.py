"""A bus that is started alone: its keys, bad messages and slow subscribers."""

import multiprocessing
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
import zmq
from click.testing import CliRunner

from hydrotone.stream import subscribe
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kinds import Spectrum
from hydrotone.stream.core.message import Message
from hydrotone.stream.live.plan import Plan
from hydrotone.stream.net import keys, wire
from hydrotone.stream.net.client import connect
from hydrotone.stream.settings import Settings
from hydrotone.tools.bench.parts.system import nodes_of, running
from hydrotone.tools.cli import hydrotone
from tests.live import START_S, eventually, free_endpoint, listening, recovery_s
from tests.systems import posix_only


@pytest.fixture
def folder(tmp_path):
    assert CliRunner().invoke(hydrotone, ["keys", str(tmp_path / "keys"), "ann", "bob"]).exit_code == 0
    return tmp_path / "keys"


@pytest.fixture
def sockets():
    context, made = zmq.Context(), []

    def dial(kind, endpoint, key=None, **options):
        made.append(socket := context.socket(kind))
        if key:
            keys.secure_client(socket, key)
        for name, value in options.items():
            setattr(socket, name, value)
        connect(socket, endpoint)
        return socket

    yield dial
    context.destroy(linger=0)


def result(stream, seq, size=10):
    level_db = np.zeros(size // 2, np.float32)
    body = Spectrum(level_db, level_db, 0.0, 0.5, "full-scale sine")
    return wire.encode(Message("sbl", "r", 0, 1, None, 0, body), stream, seq)


def intrude(socket):
    with suppress(zmq.Again):  # it has been refused already
        socket.send_multipart(result("forged", 0), zmq.DONTWAIT)


@posix_only
def test_keys_are_private_and_never_replaced(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert keys.make_keys(folder, ["ann", "cy"]) == ["cy"]
    assert all(path.read_bytes() == content for path, content in before.items())
    assert not any(path.stat().st_mode & 0o077 for path in folder.iterdir())


def test_only_allowed_keys_may_subscribe_and_only_nodes_may_send(folder, sockets):
    public, inbox = free_endpoint(), free_endpoint()
    (folder / "bob.key").unlink()
    with (
        running("node", "bus", "--publish", public, "--links", f"bus={inbox}", "--keys", folder),
        listening(public, key=folder / "ann.key_secret") as ann,
    ):
        ann.next("status", within_s=START_S)
        intrude(sockets(zmq.DEALER, inbox, folder / "ann.key_secret"))
        sockets(zmq.DEALER, inbox, folder / "server.key_secret").send_multipart(result("true", 0))
        for refused in [subscribe(public, timeout=1.2, key=key) for key in (None, folder / "bob.key_secret")]:
            assert not list(refused)
        assert [message["stream"] for message in eventually(lambda: ann.of("sbl"))] == ["true"]


def test_without_keys_only_the_nodes_of_this_user_may_send(folder, sockets):
    public, inbox = free_endpoint(), free_endpoint()
    with (
        running("node", "bus", "--publish", public, "--links", f"bus={inbox}", stderr=subprocess.PIPE) as bus,
        listening(public) as listener,
    ):
        listener.next("status", within_s=START_S)
        own = keys.server_secret(keys.own_keys())
        intrude(sockets(zmq.DEALER, inbox, folder / "server.key_secret"))
        assert b"refused a node with another key" in bus.stderr.readline()
        intrude(sockets(zmq.DEALER, inbox))
        (folder / "server.key").write_bytes(own.with_suffix(".key").read_bytes())  # the public half is no help
        intrude(sockets(zmq.DEALER, inbox, folder / "ann.key_secret"))
        assert b"refused a client" in bus.stderr.readline()
        sockets(zmq.DEALER, inbox, own).send_multipart(result("true", 0))
        assert [message["stream"] for message in eventually(lambda: listener.of("sbl"))] == ["true"]


def test_nodes_that_start_at_once_agree_on_one_key(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as nodes:
        assert len({plan.link_key for plan in nodes.map(Plan.networked, [Settings()] * 4)}) == 1
    assert [path.name for path in (tmp_path / ".hydrotone").iterdir()] == ["keys"]


@posix_only
def test_a_key_that_others_could_read_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    keys.own_keys().parent.chmod(0o755)
    with pytest.raises(UserError, match=r"not this user's alone.*--keys"):
        Plan.networked(Settings())


def test_the_bus_drops_malformed_messages_and_a_stalled_subscriber_delays_no_one(sockets):
    public, inbox = free_endpoint(), free_endpoint()
    topic, payload = result("north", 0)
    noise = np.random.default_rng(0)
    malformed = [
        *([topic, noise.bytes(size)] for size in range(100)),
        *([topic, payload[:size]] for size in range(0, len(payload), 4)),
        [topic, payload.replace(b"\xa1v\x01", b"\xa1v\x02")],
        result("north", 0, size=wire.MAX_BYTES // 4),
        [b"status/north/", payload],
        [b"report/north/", payload],
        [b"tonals/north/", payload],
        [b"novelty/north/", payload],
        [payload],
    ]
    with running("node", "bus", "--publish", public, "--links", f"bus={inbox}") as supervisor:
        sockets(zmq.SUB, public, rcvhwm=1).subscribe("")
        with listening(public, kinds="status", stream="hydrotone") as listener:
            listener.next("status", within_s=START_S)
            sender = sockets(zmq.DEALER, inbox, keys.server_secret(keys.own_keys()))
            for frames in malformed:
                sender.send_multipart(frames)
            listener.next("status", lambda status: status["rejected"] == len(malformed))

            healthy = subscribe(public, "sbl", timeout=recovery_s())
            for _ in range(2):
                listener.next("status")
        bus = nodes_of(supervisor)["bus"]
        before = bus.memory_info().rss
        for first in range(0, 16_000, 500):  # 128 MB, from two streams
            for seq in range(first, first + 500):
                sender.send_multipart(result(["north", "south"][seq % 2], seq, size=2000))
            assert [next(healthy)["seq"] for _ in range(500)] == list(range(first, first + 500))
        assert bus.memory_info().rss - before < 64e6
        bus.kill()  # or it would linger for the stalled subscriber
