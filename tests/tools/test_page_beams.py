"""Picking bearings and sources in a real browser."""

from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect

from hydrotone.tools.bench.parts.system import free_address
from tests.desk import BAND, LINE_HZ, seconds, viewing
from tests.display import publishing, serving, status
from tests.page import Waterfall, opened, see_line, soon
from tests.stored import MIDNIGHT, POINTS, gram, message, record


def heard_in_beams(last_s):
    """Source 1 is at 90 degrees with a line at LINE_HZ, and source 2 at 270 with one at 160 Hz."""
    level_db = np.full((36, POINTS), -90, np.float32)
    level_db[8:11, 123] = level_db[26:29, 300] = -40
    axes = {"first_deg": 0.0, "step_deg": 10.0, "axis": "bearing", "mirror": False}
    fan = {"level_db": level_db, "directions": 36, "first_hz": 10.0, "step_hz": 0.5, "reference": "1 uPa"}
    power = {"broadband_db": np.zeros(36, "f4"), "narrowband_db": np.zeros(36, "f4"), "alias_hz": 500.0}
    places = {n: {"bearing_deg": 180.0 * n - 90, "elevation_deg": None} for n in (1, 2)}
    sources = [{"source": n, "snr_db": 20.0 / n, "level_db": -40.0, "lines": 1} | place for n, place in places.items()]
    for end_s in range(2, last_s + 1, 2):
        span = (end_s - 2, end_s, "a", MIDNIGHT)
        yield from seconds(*span[:2], kinds=["sbl"])
        yield from (message("beams", *span, **fan, **axes), message("bearings", *span, **power, **axes))
        yield message("sources", *span, sources=sources)
        yield from (gram("source_demon", *span, beam=n, shaft_hz=3.0 * n, **place) for n, place in places.items())


@pytest.mark.parametrize("is_live", [True, False])
def test_picking_a_bearing_shows_its_beam_and_a_source_its_demon(browser, tmp_path, is_live):
    with ExitStack() as stack:
        if is_live:
            publisher, address = stack.enter_context(publishing()), free_address()
            stack.enter_context(serving(address, publisher.endpoint))
            publisher.wait_for_display()
            publisher.send("north", heard_in_beams(40))
            publisher.beats["north"] = status()
        else:
            (array := tmp_path / "array.csv").write_text("x,y,z\n0,0,0\n1,0,0\n0,1,0\n")
            record(tmp_path, heard_in_beams(40), array=array)
            address = stack.enter_context(viewing(tmp_path))
        page = stack.enter_context(opened(browser, address))
        page.select_option("#row-seconds", "0.1")
        expect(page.locator("#sources button")).to_have_text(["S1 90°", "S2 270°"])
        record_of_bearings = soon(lambda: len((look := Waterfall(page, "bearings-broadband", 0, 350)).colours) and look)
        page.mouse.click(record_of_bearings.x(270), record_of_bearings.y + 20)
        see_line(page, "beams", *BAND, 160)
        expect(page.locator("#source_demon small")).to_have_text("S2: shaft 6.00 Hz")
        see_line(page, "source_demon", *BAND, LINE_HZ)

        box = page.locator("#fan canvas").bounding_box()
        left, top, width, height = box["x"] + 30, box["y"] + 4, box["width"] - 68, box["height"] - 37
        page.mouse.click(left + width * (LINE_HZ - BAND[0]) / np.ptp(BAND), top + height * (355 - 90) / 360)
        expect(page.locator("#readout")).to_contain_text("50.0 dB over noise")
        see_line(page, "beams", *BAND, LINE_HZ)
