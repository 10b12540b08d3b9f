"""Capture through real PortAudio, from a PulseAudio server of the test's own."""

import ctypes.util
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from hydrotone.tools.bench.parts.system import HYDROTONE, running
from tests.live import START_S, eventually, free_endpoint, listening, tone

RATE = 48_000

pytestmark = pytest.mark.skipif(
    not (shutil.which("pulseaudio") and shutil.which("pacat") and ctypes.util.find_library("portaudio")),
    reason="needs libportaudio2, pulseaudio, pulseaudio-utils and libasound2-plugins",
)


class Rig:
    """A null sink whose monitor is the ALSA device `rig`."""

    def __init__(self, folder, cleanup):
        self._folder, self._cleanup = folder, cleanup
        self.env = os.environ | {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "PULSE_SERVER": f"unix:{folder}/s",
        }
        (folder / ".asoundrc").write_text('pcm.rig { type pulse; device rig.monitor; hint.description "rig" }')
        tone(90, channels=2, rate=RATE).tofile(folder / "tone.raw")
        alone = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        self.server = self._start(
            "pulseaudio", *alone, "-L", f"module-native-protocol-unix socket={folder}/s auth-anonymous=1"
        )
        eventually(lambda: self.run("pactl", "info").returncode == 0)

    def plug(self):
        sink = ["module-null-sink", "sink_name=rig", f"rate={RATE}", "format=float32le", "channels=2", "norewinds=1"]
        self._module = self.run("pactl", "load-module", *sink).stdout.strip()

    def play(self):
        layout = ["--raw", "--format=float32le", f"--rate={RATE}", "--channels=2", "--latency-msec=500"]
        self.player = self._start("pacat", "-d", "rig", *layout, self._folder / "tone.raw")

    def unplug(self):
        self.run("pactl", "unload-module", self._module).check_returncode()

    def run(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def _start(self, *command):
        process = self._cleanup.enter_context(subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL))
        self._cleanup.callback(process.kill)
        return psutil.Process(process.pid)


@pytest.fixture
def rig():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:  # a socket's path must be short
        rig = Rig(Path(folder), cleanup)
        rig.plug()
        yield rig


def test_devices_are_listed_and_a_mistake_gets_one_line(rig):
    assert " rig\n" in rig.run(*HYDROTONE, "devices").stdout
    options = ["--no-display", "--no-rtfm", "--no-demon", "--publish", free_endpoint()]
    done = rig.run(*HYDROTONE, "run", "device:sonar", *options)
    assert done.stderr == "hydrotone: no input device matches 'sonar': choose one from `hydrotone devices`\n"
    done = rig.run(*HYDROTONE, "run", "device:rig", "--input-channels", "500", *options)
    assert "--input-channels" in done.stderr
    assert done.stderr.count("\n") == 1


def test_capture_survives_unplugging_zeros_and_a_frozen_server(rig, tmp_path):
    def outage(cause):
        listener.next("status", lambda status: status["state"] == "stalled" and cause in str(status["warnings"]))

    endpoint = free_endpoint()
    options = ["--rate", RATE, "--no-display", "--no-rtfm", "--no-demon", "--publish", endpoint, "--out", tmp_path]
    rig.play()
    with listening(endpoint) as listener, running("run", "device:rig", *options, env=rig.env):
        [line] = listener.hears_tone(START_S)["lines"]
        assert line["level_db"] == pytest.approx(-26.0, abs=1)

        rig.unplug()
        outage("cannot open")
        rig.plug()
        outage("only zeros")
        rig.play()
        listener.hears_tone()

        rig.server.suspend()
        outage("has stopped")
        rig.server.resume()
        listener.hears_tone()

        status = listener.check_accounts()
    assert status["gaps"] >= 2
    assert status["gap_s"] > 6
    assert not status["warnings"]
    assert [frame["seq"] for frame in listener.of("sbl")] == list(range(len(listener.of("sbl"))))
