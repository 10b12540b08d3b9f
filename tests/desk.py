"""Made-up results whose true values are known, and an analyst's moves on the page that shows them."""

from contextlib import contextmanager

from hydrotone.tools.bench.parts.system import free_address, running
from tests.display import wait_for_port
from tests.stored import MIDNIGHT, gram, line, passage, tonals

BAND = (10, 209.5)
LINE_HZ = 71.5
TRACKS_HZ = {1: 40.0, 2: LINE_HZ, 3: 150.0}


def seconds(first_s, last_s, run="a", epoch=MIDNIGHT, kinds=("sbl", "lofar", "demon")):
    """Calibrated spectra, and tracks that are numbered anew each hour."""
    for end_s in range(first_s + 1, last_s + 1):
        span = (end_s - 1, end_s, run, epoch)
        yield from (
            gram(kind, *span, **{"shaft_hz": 2.5} if kind == "demon" else {"reference": "1 uPa"}) for kind in kinds
        )
        more = {"bearing_deg": 359.8, "level_db_re_1upa": 120.0}
        lines = [line(10 * (end_s // 3600) + n, end_s, frequency_hz=hz, **more) for n, hz in TRACKS_HZ.items()]
        yield tonals(*span[:2], lines, run, epoch)


def two_visits():
    """Two minutes, an hour apart, each with a vessel."""
    for vessel, first_s in (1, 0), (2, 3600):
        yield from seconds(first_s, first_s + 60)
        yield passage("end", vessel, first_s + 10, first_s + 50, epoch=MIDNIGHT, shaft_hz=2.5, blades=vessel + 3)


@contextmanager
def viewing(folder, *flags, address=None):
    address = address or free_address()
    with running("view", folder, "--no-browser", "--http", address, *flags):
        wait_for_port(address)
        yield address


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def follow(page, link):
    page.evaluate("(link) => { location.hash = link; }", link)
