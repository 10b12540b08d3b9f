"""Nodes on three made-up hosts, whose links are cut."""

import json
import subprocess
import time
from contextlib import ExitStack

import psutil
import pytest

from hydrotone.stream.net import keys
from hydrotone.tools.bench.parts.system import HYDROTONE, running
from tests.live import START_S, eventually


class Hosts:
    """Three network namespaces in a row, within a user namespace: source - processor - monitor."""

    def __init__(self, cleanup):
        self._pids = {}
        for name in ("processor", "source", "monitor"):
            command = [*self.enter("processor"), "unshare", "-n"] if self._pids else ["unshare", "-rn"]
            holder = cleanup.enter_context(psutil.Popen([*command, "cat"], stdin=subprocess.PIPE))
            eventually(lambda holder=holder: holder.cmdline() == ["cat"])
            self._pids[name] = holder.pid
            self.ip(name, "link set lo up")
        for net, name in enumerate(("source", "monitor"), 1):
            self.ip("processor", f"link add {name} type veth peer name wire netns {self._pids[name]}")
            for host, device, number in (("processor", name, 1), (name, "wire", 2)):
                self.ip(host, f"address add 10.0.{net}.{number}/24 dev {device}")
                self.ip(host, f"link set {device} up")

    def enter(self, host):
        return ["nsenter", "--preserve-credentials", "-U", "-n", "-t", str(self._pids[host])]

    def ip(self, host, command):
        subprocess.run([*self.enter(host), "ip", *command.split()], check=True)

    def is_linked(self, host):
        """Whether it still believes in a connection to another host."""
        listed = subprocess.check_output(
            [*self.enter(host), "ss", "-Htn", "state", "established", "dst", "10.0.0.0/16"]
        )
        return bool(listed.strip())


@pytest.fixture
def hosts():
    if subprocess.run("unshare -rn ip link add one type veth", shell=True, capture_output=True).returncode:
        pytest.skip("needs iproute2, unshare and user namespaces")
    with ExitStack() as cleanup:
        yield Hosts(cleanup)


FEEDER = """
import threading
from hydrotone.tools.bench.parts.system import feeding
from tests.live import RATE, tone
with feeding(tone(60), RATE) as feed:
    print(feed, flush=True)
    threading.Event().wait(600)
"""


def test_three_hosts_recover_from_cut_links(hosts, tmp_path, pytestconfig):
    keys.make_keys(folder := tmp_path / "keys", ["ann"])
    exposed = [*hosts.enter("processor"), *HYDROTONE, "node", "bus", "--publish", "tcp://10.0.2.1:5570"]
    assert "needs CURVE" in subprocess.run(exposed, capture_output=True, text=True).stderr

    def published(kind, since=0.0):
        lines = output.read_text().split("\n")[:-1]
        return [each for each in map(json.loads, lines) if each["kind"] == kind and each["captured"] > since]

    def hears_tone(within_s=None):
        now = time.time()
        eventually(lambda: any(tonals["lines"] for tonals in published("tonals", now)), within_s)

    config, output = tmp_path / "site.toml", tmp_path / "monitor.json"
    with ExitStack() as stack:
        command = [*hosts.enter("source"), HYDROTONE[0], "-c", FEEDER]
        feeder = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath))
        stack.callback(feeder.kill)
        config.write_text(f"""
            source = ["{feeder.stdout.readline().decode().strip()}"]
            rate = 8000
            rtfm = false
            demon = false
            keys = "{folder}"
            out = "{tmp_path / "out"}"
            publish = "tcp://10.0.2.1:5570"
            links = {{ bus = "tcp://10.0.1.1:5571", tonals = "tcp://10.0.1.1:5572" }}
        """)
        monitor = ["monitor", "tcp://10.0.2.1:5570", "--json", "--key", folder / "ann.key_secret"]
        stack.enter_context(
            running(*monitor, prefix=hosts.enter("monitor"), stdout=stack.enter_context(output.open("w")))
        )
        for node in ("source", "tonals", "bus"):
            host = hosts.enter("source" if node == "source" else "processor")
            supervisor = stack.enter_context(running("node", node, "--config", config, prefix=host))
            stack.callback(supervisor.kill)
        hears_tone(START_S)

        for link in ("source", "monitor"):
            hosts.ip("processor", f"link set {link} down")
        eventually(lambda: not hosts.is_linked("source") and not hosts.is_linked("monitor"), START_S)
        for link in ("source", "monitor"):
            hosts.ip("processor", f"link set {link} up")
        hears_tone()

        now = time.time()
        status = eventually(lambda: published("status", now))[-1]
        first = published("tonals")[0]
    assert status["gaps"] >= 1
    assert status["analysed_s"] + status["gap_s"] == pytest.approx(status["utc"] - first["utc"] + 0.5, abs=0.5)
    assert not any(node["restarts"] for node in status["nodes"].values())
