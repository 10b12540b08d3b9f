"""The page's table, address, keys and touch, in a real browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.desk import BAND, LINE_HZ, follow, press, two_visits, viewing
from tests.page import IN_FIREFOX, REFUSALS, band_in_view, drag, opened, see_line, soon
from tests.stored import record


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    record(folder := tmp_path_factory.mktemp("visits"), two_visits())
    with viewing(folder) as address:
        yield address


def tab_to(page, selector):
    for _ in range(60):
        press(page, "Tab")
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_the_table_the_gap_and_the_address(browser, address):
    with opened(browser, address) as page:
        tracks = page.locator("#tracks tbody .track")
        expect(tracks).to_have_text(["11", "12", "13", "1", "2", "3"])
        expect(page.locator("#track-count")).to_have_text("3 present, 3 ended")
        expect(page.locator("#tracks tbody .bearing_deg").first).to_have_text("0")
        for edge, hz in ("#low", "80"), ("#high", "60"):
            page.fill(edge, hz)
            page.press(edge, "Enter")
        expect(tracks).to_have_text(["12", "2"])
        assert band_in_view(page) == [60, 80]

        page.select_option("#row-seconds", "0.1")
        press(page, "PageDown", "PageDown", "PageDown")
        expect(page.locator("#gap")).to_contain_text("Nothing was analysed for 59 min")
        expect(page.locator("#demon small")).to_have_text("propeller modulation")
        expect(page.locator("#tracks th").nth(2)).to_contain_text("µPa")
        page.get_by_text("Earlier").click()
        expect(page.locator("#demon small")).to_have_text("shaft 2.50 Hz")

        page.locator("#tracks tbody tr").click()
        page.click("#add-comb")
        page.get_by_role("button", name="LOFAR", exact=True).click()
        expect(page).to_have_url(re.compile("panels=-lofar.*combs=71.5"))
        page.reload()
        expect(page.locator("#tracks [aria-selected=true] .track")).to_have_text("2")
        expect(page.locator("#combs input")).to_have_value("71.5")
        expect(page.locator("#row-seconds")).to_have_value("0.1")
        expect(page.locator("#lofar")).to_be_hidden()
        see_line(page, "sbl", 60, 80, LINE_HZ)

        follow(page, "end=NaN&row=7&zoom=frequency:9:3&track=-1&vessel=1e99&combs=x&run=gone")
        expect(tracks).to_have_count(6)


def test_the_keyboard_alone(browser, address):
    with opened(browser, address) as page:
        tracks = page.locator("#tracks tbody .track")
        expect(tracks).to_have_count(6)
        tab_to(page, "#tracks th:nth-child(2) button")
        press(page, "Enter")
        expect(tracks.first).to_have_text("13")
        tab_to(page, "#tracks tbody tr")
        press(page, "Home", "ArrowDown", "Enter")
        expect(page.locator("#tracks [aria-selected=true] .track")).to_have_text("12")
        tab_to(page, "#vessels button")
        press(page, "Enter")
        expect(page.locator("#card h2 b")).to_have_text("Vessel 2")
        press(page, "p")
        expect(page.locator("#card dl")).to_contain_text("2.50 Hz, 150 rpmBlades4")
        press(page, "Escape")
        expect(page.locator("#card")).to_be_hidden()

        look = see_line(page, "sbl", *BAND, LINE_HZ)
        press(
            page, *["Shift+ArrowDown"] * 20, *["Shift+ArrowLeft"] * round((look.x(np.mean(BAND)) - look.x(LINE_HZ)) / 6)
        )
        expect(page.locator("#readout")).to_contain_text("peak at 71.50 Hz")


def test_keys_work_after_each_control_and_a_comb_is_fine_to_move(browser, address):
    with opened(browser, address) as page:
        page.select_option("#row-seconds", "0.1")
        look = see_line(page, "sbl", *BAND, LINE_HZ)
        height = page.locator("#toolbar").bounding_box()["height"]
        for control in ("#contrast", "#show-tracks", "#show-tracks", "#zoom-reset", *["#add-comb"] * 4, "#row-seconds"):
            page.focus(control) if control == "#row-seconds" else page.click(control)
            press(page, "+")
            soon(lambda: np.ptp(band_in_view(page)) < 101)
            press(page, "0")
            soon(lambda: band_in_view(page) == list(BAND))
        assert page.locator("#toolbar").bounding_box()["height"] == height
        for left in (3, 2, 1):
            page.get_by_label("Remove the comb").first.click()
            expect(page.locator("#combs input")).to_have_count(left)

        comb = page.locator("#combs input")
        comb.fill("4")
        comb.press("ArrowUp")
        expect(comb).to_have_value("4.01")
        drag(page, (look.x(30 * 4.01), look.y), (look.x(150), look.y))
        soon(lambda: float(comb.input_value()) == pytest.approx(5, abs=0.02))


def test_a_phone(browser, address):
    with opened(browser, address, REFUSALS, size=(390, 700), has_touch=not IN_FIREFOX) as page:
        page.select_option("#row-seconds", "0.1")
        page.get_by_role("button", name="LOFAR", exact=True).click()
        expect(page.locator(".panel:visible")).to_have_id("lofar")
        page.evaluate("scrollTo(0, 0)")
        look = see_line(page, "lofar", *BAND, LINE_HZ)
        assert len(look.colours) > 250
        (page.mouse.click if IN_FIREFOX else page.touchscreen.tap)(look.x(LINE_HZ), look.y)
        expect(page.locator("#tracks [aria-selected=true] .track")).to_have_text("12")
        assert page.evaluate("scrollY") == 0
        for button in ("#listen", "#add-comb", "#vessels button >> nth=0"):
            page.click(button)
        expect(page.locator("#card img")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
