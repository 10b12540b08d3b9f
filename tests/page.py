"""Helpers for tests of the page. Places on a waterfall are worked out from its pixels."""

import os
import re
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from hydrotone.tools.bench.parts.browser import CHROMIUM, chromium
from tests.live import TONE_HZ, eventually

IN_FIREFOX = os.environ.get("HYDROTONE_BROWSER") == "firefox"
_DOWNLOADS = Path(tempfile.mkdtemp(prefix="hydrotone-downloads-")) if IN_FIREFOX else None
# Browsers log these whatever the page does.
REFUSALS = r"status of 40[19]|ERR_CONNECTION_|WebSocket connection to .* failed|establish a connection"
PATIENCE_S = 60
expect.set_options(timeout=1000 * PATIENCE_S)

# The waterfall is the widest opaque run across its canvas. Gives each of its columns' mean colour over a few rows.
_READ_WATERFALL = """(canvas) => {
    const [width, top, rows] = [canvas.width, Math.round(canvas.height * 0.33), 24];
    const copy = new OffscreenCanvas(width, rows).getContext("2d");
    copy.drawImage(canvas, 0, -top);
    const { data } = copy.getImageData(0, 0, width, rows);
    const columns = Array.from({ length: width }, (_, x) => [0, 1, 2, 3].map((part) => {
        let sum = 0;
        for (let y = 0; y < rows; y++) sum += data[4 * (y * width + x) + part];
        return sum / rows;
    }));
    const { left, top: canvasTop } = canvas.getBoundingClientRect();
    return { columns, left, y: canvasTop + top };
}"""


class Waterfall:
    """One look at a panel that shows `low` to `high`."""

    def __init__(self, page, gram, low, high):
        seen = page.locator(f"#{gram} canvas").evaluate(_READ_WATERFALL)
        columns = np.array(seen["columns"])
        opaque = columns[:, 3] == 255
        first = opaque.argmax()
        self.colours = columns[first : first + opaque[first:].argmin(), :3]
        self.left, self.y, self.low = seen["left"] + first, seen["y"], low
        self.pixel_hz = (high - low) / max(len(self.colours), 1)

    def x(self, hz):
        return self.left + (hz - self.low) / self.pixel_hz

    def hz(self, columns):
        return self.low + (np.flatnonzero(columns) + 0.5) * self.pixel_hz

    def has_line_at(self, hz):
        bright = self.hz(self.colours[:, :2].min(axis=1) > 200)  # the top of the colour map is yellow
        return len(bright) and abs(bright.mean() - hz) < max(self.pixel_hz, 0.3) and np.ptp(bright) < 12


def soon(condition):
    return eventually(condition, PATIENCE_S)


def see_line(page, gram, low, high, hz=TONE_HZ):
    return soon(lambda: (look := Waterfall(page, gram, low, high)).has_line_at(hz) and look)


def band_in_view(page):
    return [float(page.input_value(edge)) for edge in ("#low", "#high")]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def _is_whole(path):
    return path.suffix != ".part" and not list(path.parent.glob("*.part")) and path.stat().st_size


def save(page, button):
    if IN_FIREFOX:  # its driver does not report downloads, so they are awaited in their folder
        before = set(_DOWNLOADS.iterdir())
        page.click(button)
        return soon(lambda: next((new for new in set(_DOWNLOADS.iterdir()) - before if _is_whole(new)), None))
    with page.expect_download() as saving:
        page.click(button)
    return saving.value.path()


@contextmanager
def launched():
    """Chromium or, with HYDROTONE_BROWSER=firefox, the Firefox on the PATH."""
    if not IN_FIREFOX:
        if not CHROMIUM:
            pytest.skip("Chromium is not installed")
        with chromium() as browser:
            yield browser
        return
    choices = {"browser.download.folderList": 2, "browser.download.dir": str(_DOWNLOADS)}
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    with (
        sync_playwright() as driver,
        closing(
            driver.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=choices)
        ) as browser,
    ):
        yield browser


@contextmanager
def opened(browser, address, expected_errors="$^", size=(1366, 768), **options):
    """A page that must log no error, and fetch nothing from elsewhere."""
    faults = []
    with closing(browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)) as context:
        page = context.new_page()
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("console", lambda entry: entry.type in ("error", "warning") and faults.append(entry.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "request",
            lambda request: address in request.url or request.url.startswith("data:") or faults.append(request.url),
        )
        page.goto(f"http://{address}/")
        yield page
    assert [fault for fault in faults if not re.search(expected_errors, fault)] == [], faults
