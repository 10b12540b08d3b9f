"""The page in a real browser. Places on a waterfall are worked out from its pixels, not asked of the page's code."""

import csv
import re

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from playwright.sync_api import expect

from hydrotone.tools.bench.parts.system import free_address, running
from tests.analysed import hydrotone, write
from tests.display import publishing, serving, status, wait_for_port
from tests.live import RATE, START_S, TONE_HZ, free_endpoint, tone
from tests.own_stages import offer
from tests.page import PATIENCE_S, REFUSALS, Waterfall, band_in_view, drag, opened, save, see_line, soon
from tests.stored import MIDNIGHT, message, windows


def check_line_and_table(page):
    for gram in ("sbl", "fft", "lofar"):
        see_line(page, gram, 0, 1000)
    row = page.locator("#tracks tbody tr")
    expect(row).to_have_count(1)
    assert float(row.locator(".frequency_hz").inner_text()) == pytest.approx(TONE_HZ, abs=0.1)
    assert -float(row.locator(".level_db").inner_text()[1:]) == pytest.approx(20 * np.log10(0.05), abs=0.5)


def check_cursor_and_picking(page):
    look, row = see_line(page, "sbl", 0, 1000), page.locator("#tracks tbody tr")
    page.mouse.click(look.x(TONE_HZ) + 2, look.y)
    expect(row).to_have_attribute("aria-selected", "true")
    expect(page.locator("#readout")).to_contain_text(f"peak at {TONE_HZ:.2f} Hz")

    def has_rails():
        look = Waterfall(page, "fft", 0, 1000)
        rails = look.hz(look.colours.min(axis=1) > 90) - TONE_HZ
        return (rails < -3 * look.pixel_hz).any() and (rails > 3 * look.pixel_hz).any()

    for picked in (False, True, False):
        row.click()
        page.hover("h1")
        soon(lambda picked=picked: has_rails() == picked)


def check_zoom(page):
    look = see_line(page, "sbl", 0, 1000)
    page.mouse.move(look.x(TONE_HZ), look.y)
    page.mouse.wheel(0, -400)
    soon(lambda: np.ptp(band_in_view(page)) < 500)
    for gram in ("sbl", "fft"):
        see_line(page, gram, *band_in_view(page))
    assert Waterfall(page, "sbl", *band_in_view(page)).x(TONE_HZ) == pytest.approx(look.x(TONE_HZ), abs=2)
    for edge, hz in (("#low", "200"), ("#high", "300")):
        page.fill(edge, hz)
        page.press(edge, "Enter")
    look = see_line(page, "sbl", 200, 300)
    drag(page, (look.x(280), look.y), (look.x(260), look.y))
    see_line(page, "fft", 220, 320)
    page.click("#zoom-reset")


def check_comb(page):
    bare = Waterfall(page, "sbl", 0, 1000)

    def teeth_are(spacing_hz):
        look = Waterfall(page, "sbl", 0, 1000)
        paler = look.hz((look.colours - bare.colours).min(axis=1) > 15)
        wanted = np.arange(spacing_hz, 1000, spacing_hz)
        return len(paler) == len(wanted) and np.allclose(paler, wanted, atol=look.pixel_hz) and look

    page.click("#add-comb")
    page.fill("#combs input", "110")
    look = soon(lambda: teeth_are(110))
    drag(page, (look.x(440), look.y), (look.x(600), look.y))
    page.hover("h1")
    spacing_hz = float(page.input_value("#combs input"))
    assert spacing_hz == pytest.approx(150, abs=look.pixel_hz / 2)
    soon(lambda: teeth_are(spacing_hz))
    assert band_in_view(page) == [0, 1000]
    page.get_by_label("Remove the comb").click()


def check_saving(page):
    picture = imread(save(page, "#save-png"), "png")
    assert (picture[..., :2].min(axis=2) > 0.9).sum(axis=0).max() > 100  # a long bright line
    rows = list(csv.DictReader(save(page, "#save-tracks").read_text().splitlines()))
    assert len(rows) > 5
    assert all(float(row["frequency_hz"]) == pytest.approx(TONE_HZ, abs=0.2) for row in rows)


def test_a_simulated_line_through_the_pipeline_and_then_from_the_store(browser, tmp_path):
    soundfile.write(tmp_path / "tone.wav", tone(10), RATE, "FLOAT")
    address, out = free_address(), tmp_path / "results"
    places = ["--http", address, "--publish", free_endpoint(), "--out", out]
    with running("run", tmp_path / "tone.wav", "--speed", 5, "--no-rtfm", "--no-demon", *places):
        wait_for_port(address)
        with opened(browser, address) as page:
            expect(page.locator("#state")).to_have_text("Ended", timeout=1000 * START_S)
            expect(page.locator("#source")).to_contain_text("tone.wav")
            for check in (check_line_and_table, check_cursor_and_picking, check_comb, check_zoom, check_saving):
                check(page)
    address = free_address()
    with running("view", out, "--no-browser", "--http", address):
        wait_for_port(address)
        with opened(browser, address) as page:
            expect(page.locator("#state")).to_have_text("Stored")
            check_line_and_table(page)
            check_zoom(page)


def test_history_health_streams_and_text(browser):
    markup = '<img src=x onerror="document.title=1">'
    facts = {"vessel": 1, "fundamental_hz": 12.5, "lines": 4, "peak_s": 6.0, "peak_db": -40.0, "bearing_deg": None}
    address = free_address()
    with publishing() as publisher, serving(address, publisher.endpoint):
        publisher.wait_for_display()
        publisher.send("north", windows(0, 10, epoch=MIDNIGHT, tracks=[1]))
        publisher.send("north", [message("events", 2.0, 9.0, epoch=MIDNIGHT, event="vessel_end", **facts)])
        publisher.send("north", windows(10, 50, epoch=MIDNIGHT, tracks=[2]))
        publisher.beats = {"north": status(), "south <b>": status(source=[markup], warnings=[markup])}
        with opened(browser, address) as page:
            state, tracks = page.locator("#state"), page.locator("#tracks tbody .track")
            expect(state).to_have_text("Live")
            see_line(page, "sbl", 10, 209.5, 71.5)
            expect(page.locator("#figures dd")).to_have_text(["1/2", "12 ms", "3", "2 (7 s)"])
            expect(page.locator("#channel-note")).to_have_text("no. 2 dead")

            page.select_option("#row-seconds", "0.02")
            expect(tracks).to_have_text(["2"])
            page.click("#pause")
            publisher.send("north", windows(50, 70, epoch=MIDNIGHT, tracks=[3]))
            expect(state).to_have_text("Paused, 20 s back")
            expect(tracks).to_have_text(["2"])
            page.locator("#vessels").get_by_text("2024-06-02 00:00:02 UTC").click()
            expect(tracks.filter(has_text="1")).to_be_visible()
            page.click("#pause")
            expect(tracks.first).to_have_text("3")

            page.select_option("#stream", "south <b>")
            expect(page.locator("#source")).to_have_text(markup)
            expect(page.locator("#warnings")).to_have_text(markup)
            expect(tracks).to_have_count(0)


def test_a_dead_feed_is_plain_and_the_page_reconnects_with_its_token(browser):
    address = free_address()
    with publishing() as publisher, serving(address, publisher.endpoint, "secret") as first:
        publisher.wait_for_display()
        publisher.send("north", windows(0, 5))
        with opened(browser, address, REFUSALS) as page:
            page.fill("[name=token]", "secret")
            page.click("button")
            banner = page.locator("#banner")
            expect(banner).to_contain_text("Feed lost")
            assert "secret" not in page.url
            publisher.beats["north"] = status(state="stalled")
            expect(banner).to_contain_text("No audio")
            first.terminate()
            first.wait(PATIENCE_S)
            expect(banner).to_contain_text("No connection")
            expect(page).to_have_title(re.compile("No connection"))
            publisher.beats["north"] = status("b")
            with serving(address, publisher.endpoint, "secret"):
                publisher.wait_for_display()
                publisher.send("north", windows(0, 5, run="b", tracks=[7]))
                expect(page.locator("#tracks tbody .track")).to_have_text(["7"])
                expect(banner).to_be_hidden()
                see_line(page, "sbl", 10, 209.5, 71.5)


@pytest.mark.parametrize("command", ["run", "view"])
def test_a_users_stage_is_drawn(browser, tmp_path, command):
    address, env, path = free_address(), offer(tmp_path), write(tmp_path / "a.wav", tone(6), RATE)
    given = (path, "--band", "200:300", "--no-rtfm", "--no-demon", "--stages", "crowd,excess")
    if command == "view":
        assert hydrotone("analyze", *given, "--out", tmp_path / "out", env=env).returncode == 0
        shown = running("view", tmp_path / "out", "--no-browser", "--http", address)
    else:
        shown = running("run", *given, "--http", address, "--publish", free_endpoint(), env=env)
    with shown:
        wait_for_port(address)
        with opened(browser, address) as page:
            expect(page.locator("#panel-excess b")).to_have_text("Excess")
            see_line(page, "panel-excess", 200, 300)
            page.locator("#tables summary", has_text="crowd").click()
            expect(page.locator("#tables details[open] dd")).to_have_text(["1", "1", re.compile("^2[34]")])
            expect(page.locator("#tables summary", has_text="levels")).to_be_visible()
