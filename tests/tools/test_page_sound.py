"""Listening in a real browser."""

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from hydrotone.stream import analyze
from hydrotone.tools.bench.parts.system import feeding, free_address, running
from tests.analysed import RATE, tones, write
from tests.desk import follow, press, viewing
from tests.display import wait_for_port
from tests.live import START_S, free_endpoint
from tests.page import opened, save, soon

# Keeps the samples that the page hands to the browser for playing.
_OVERHEAR = """
    window.played = [];
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function (when) {
        played.push([...this.buffer.getChannelData(0)]);
        start.call(this, when);
    };
    null"""


def strongest_hz(samples, rate):
    return np.abs(np.fft.rfft(samples, 10 * rate)).argmax() / 10


def test_listening_to_a_stored_band_faster(browser, tmp_path):
    analyze(write(tmp_path / "a.wav", tones(12)), out=tmp_path / "out", band=(10, 200), rtfm=False, demon=False)
    with viewing(tmp_path / "out") as address, opened(browser, address) as page:
        follow(page, "zoom=frequency:130:160")
        expect(page.locator("#tracks tbody tr")).to_have_count(1)
        page.evaluate(_OVERHEAR)
        page.click("#listen")
        page.select_option("#speed", "8")
        page.click("#play")
        (samples,) = soon(lambda: page.evaluate("played"))
        assert len(samples) == pytest.approx(48_000 * 12 / 8, abs=100)
        assert strongest_hz(samples, 48_000) == pytest.approx(8 * 143.7, abs=0.2)
        assert 0.05 < np.std(samples) < 0.2
        assert strongest_hz(*soundfile.read(save(page, "#save-clip"))) == pytest.approx(8 * 143.7, abs=0.2)


def test_listening_to_a_live_feed(browser, tmp_path):
    address = free_address()
    flags = ["--rate", RATE, "--input-channels", 1, "--dtype", "float32", "--band", "50:200", "--no-rtfm", "--no-demon"]
    flags += ["--http", address, "--publish", free_endpoint(), "--out", tmp_path]
    with feeding(tones(10), RATE) as endpoint, running("run", endpoint, *flags):
        wait_for_port(address)
        with opened(browser, address) as page:
            follow(page, "zoom=frequency:52:70")
            expect(page.locator("#tracks tbody tr")).to_have_count(1, timeout=1000 * START_S)
            page.evaluate(_OVERHEAR)
            press(page, "l")
            soon(lambda: page.evaluate("played.flat().length") > 24_000)
            assert strongest_hz(np.concatenate(page.evaluate("played")), 48_000) == pytest.approx(61.3, abs=0.3)
            page.locator("#tracks tbody tr").click()
            press(page, "w")
            expect(page.locator("#tracks .mark output")).to_have_text("Saved")
