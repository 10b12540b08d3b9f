"""An analyst's work in a real browser, on made-up results whose true values are known."""

import base64
import csv
import io
import re
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from playwright.sync_api import expect

from hydrotone.stream import analyze
from hydrotone.stream.inputs.library import Library
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.marks import Marks
from hydrotone.stream.store.recorder import Recorder
from hydrotone.tools.bench._system import feeding, free_address, running
from tests.analysed import RATE, tones, write
from tests.display import publishing, serving, status, wait_for_port
from tests.live import START_S, free_endpoint
from tests.page import IN_FIREFOX, REFUSALS, Waterfall, band_in_view, drag, launched, opened, save, see_line, soon
from tests.stored import MIDNIGHT, POINTS, feed, gram, line, message, passage, record, tonals

BAND = (10, 209.5)
LINE_HZ = 71.5
TRACKS_HZ = {1: 40.0, 2: LINE_HZ, 3: 150.0}
MARKUP = '<img src=x onerror="document.title=1">'
_PICK_AND_MARK_AT_ONCE = """(row) => {
    row.click();
    row.dispatchEvent(new KeyboardEvent("keydown", { key: "r", bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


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


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    record(folder := tmp_path_factory.mktemp("visits"), two_visits())
    with viewing(folder) as address:
        yield folder, address


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def follow(page, link):
    page.evaluate("(link) => { location.hash = link; }", link)


def pixels(page, panel):
    url = page.locator(f"#{panel} canvas").evaluate("(canvas) => canvas.toDataURL()")
    return imread(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def tab_to(page, selector):
    for _ in range(60):
        press(page, "Tab")
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_the_table_the_gap_and_the_address(browser, visits):
    with opened(browser, visits[1]) as page:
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


def test_the_keyboard_alone(browser, visits):
    with opened(browser, visits[1]) as page:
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


def test_keys_work_after_each_control_and_a_comb_is_fine_to_move(browser, visits):
    with opened(browser, visits[1]) as page:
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


def test_a_phone(browser, visits):
    with opened(browser, visits[1], REFUSALS, size=(390, 700), has_touch=not IN_FIREFOX) as page:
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


def test_cards_marks_the_library_and_a_lost_connection(browser, tmp_path):
    record(tmp_path, two_visits())
    address, library = free_address(), tmp_path / "ships.sqlite"
    with ExitStack() as first:
        first.enter_context(viewing(tmp_path, "--library", library, address=address))
        with opened(browser, address, REFUSALS) as page:
            card = page.locator("#card")
            page.locator("#vessels button", has_text="Vessel 1").click()
            soon(lambda: card.locator("img").evaluate("(image) => image.naturalWidth") > 400)
            expect(card.locator("#card-lines b")).to_have_text(["25.00", "50.00", "71.50"])
            expect(card.locator("#card-lines small")).to_have_text(["110", "115", "120"])
            card.get_by_text("Wrong").click()
            card.get_by_label("Label").fill(MARKUP)
            expect(card.locator(".mark output")).to_have_text("Saved")
            expect(page.locator("#vessels [data-mark=wrong] small")).to_contain_text(MARKUP)
            card.get_by_text("Next").click()
            expect(card.locator("dl")).to_contain_text("Blades5")
            expect(card.get_by_label("Label")).to_have_value("")
            card.get_by_placeholder("Name").fill("Ærø ferry")
            card.get_by_text("Add to library").click()
            expect(card.locator("form output")).to_contain_text("as Ærø ferry")

            first.close()
            expect(page.locator("#state")).to_have_text("No connection")
            saved = csv.DictReader(save(page, "#save-tracks").read_text().splitlines())
            assert sorted(row["track"] for row in saved) == ["11", "12", "13"]
            page.locator("#tracks tbody tr").first.evaluate(_PICK_AND_MARK_AT_ONCE)
            expect(page.locator("#tracks .mark output")).to_contain_text("Not saved yet")
            with viewing(tmp_path, address=address):
                expect(page.locator("#tracks .mark output")).to_have_text("Saved")
                page.click("#show-deployment")
                expect(page.locator("#deployment h3")).to_have_text(["Vessel presence"])
    assert [mark[1:5] for mark in Marks(tmp_path).read()] == [
        ("vessel", 1, "wrong", MARKUP),
        ("track", 11, "right", ""),
    ]
    assert [(entry.name, entry.signature.blades) for entry in Library(library).entries()] == [("Ærø ferry", 5)]


def test_a_folder_that_starts_empty_grows_and_loses_a_day_for_a_while(browser, tmp_path):
    recorder, epoch = Recorder(Settings(out=tmp_path)), MIDNIGHT - 50
    with viewing(tmp_path) as address, opened(browser, address) as page:
        expect(page.locator("#state")).to_have_text("Waiting for results")
        page.select_option("#row-seconds", "0.2")
        feed(recorder, seconds(0, 10, epoch=epoch))
        expect(page.locator("#tracks tbody tr")).to_have_count(3)
        feed(recorder, [*seconds(10, 55, epoch=epoch, kinds=["sbl"]), passage("start", 1, 20, 30, epoch=epoch)])
        expect(page.locator("#vessels li")).to_contain_text("so far")
        see_line(page, "sbl", *BAND, LINE_HZ)
        assert not Waterfall(page, "lofar", *BAND).has_line_at(LINE_HZ)
        feed(recorder, (gram("lofar", s, s + 1, epoch=epoch) for s in range(10, 55)))  # this lane lags
        see_line(page, "lofar", *BAND, LINE_HZ)
        recorder.close()

        day = tmp_path / "hydrotone-2024-06-01.sqlite"
        day.rename(away := tmp_path / "away")
        soon(lambda: not Waterfall(page, "sbl", *BAND).has_line_at(LINE_HZ))
        away.rename(day)
        see_line(page, "sbl", *BAND, LINE_HZ)

        record(tmp_path, seconds(3600, 3605, run="b"))
        expect(page.locator("#stream option")).to_have_count(2)
        expect(page.locator("#stream")).to_have_value(re.compile("run 1"))
        expect(page.locator("#vessels li")).to_contain_text("unfinished")


def test_pausing_keeps_the_captions_and_auto_and_a_missed_run_is_named(browser):
    address = free_address()
    with publishing() as publisher, serving(address, publisher.endpoint):
        publisher.wait_for_display()
        publisher.send("north", seconds(0, 10))
        publisher.beats = {"north": status(), "south": status("b", state="ended")}
        with opened(browser, address) as page:
            auto = page.locator("#row-seconds option").first
            expect(auto).to_have_text("Auto: 0.05")
            page.click("#pause")
            publisher.send("north", seconds(10, 200, kinds=["sbl"]))
            publisher.send("north", [gram("demon", 199, 200, shaft_hz=7.0)])
            expect(page.locator("#state")).to_have_text("Paused, 190 s back")
            expect(page.locator("#demon small")).to_have_text("shaft 2.50 Hz")
            page.select_option("#row-seconds", "10")
            expect(page).to_have_url(re.compile("row=10"))
            expect(page.locator("#state")).to_have_text("Paused, 190 s back")
            page.select_option("#row-seconds", index=0)
            press(page, " ")
            expect(page.locator("#demon small")).to_have_text("shaft 7.00 Hz")
            expect(auto).to_have_text("Auto: 0.5")
            page.select_option("#stream", "south")
            expect(page.locator("#banner")).to_contain_text("over before this display started")


# Closes the page's socket after an answer, and tells the page of that only when its next question has been due.
_CLOSE_BETWEEN_QUESTIONS = """() => new Promise((resolve) => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (text) {
        WebSocket.prototype.send = send;
        this.addEventListener("message", () => {
            const { onclose } = this;
            this.onclose = null;
            this.close();
            setTimeout(() => resolve(onclose()), 500);
        });
        send.call(this, text);
    };
})"""


def test_rings_leave_a_busy_record_visible_and_a_closing_socket_is_not_asked(browser):
    address = free_address()
    with publishing() as publisher, serving(address, publisher.endpoint), opened(browser, address) as page:
        publisher.wait_for_display()
        publisher.beats["north"] = status()
        for s in range(20):
            crowd = [line(n, s + 1, frequency_hz=10.0 + n) for n in range(1, 200)]
            publisher.send("north", [gram("sbl", s, s + 1), tonals(s, s + 1, crowd)])
        expect(page.locator("#track-count")).to_have_text("199 present")
        see_line(page, "sbl", *BAND, LINE_HZ)
        ringed = pixels(page, "sbl")
        page.click("#show-tracks")
        expect(page).to_have_url(re.compile("rings=off"))
        bare = pixels(page, "sbl")
        assert 0.002 < (ringed != bare).any(axis=2)[len(bare) // 3 :].mean() < 0.04

        page.evaluate(_CLOSE_BETWEEN_QUESTIONS)
        publisher.send("north", [tonals(20, 30, [line(1, 30)])])
        expect(page.locator("#track-count")).to_contain_text("1 present")


def test_a_wrong_token_and_a_changed_one_are_named(browser, visits):
    address = free_address()
    with ExitStack() as first:
        first.enter_context(viewing(visits[0], "--token", "old", address=address))
        with opened(browser, address, REFUSALS) as page:
            page.goto(f"http://{address}/?token=wrong#vessel=2")
            expect(page.get_by_role("alert")).to_contain_text("not the right one")
            assert "wrong" not in page.url
            page.fill("[name=token]", "old")
            page.click("button")
            expect(page.locator("#card h2")).to_contain_text("2 of 2")
            first.close()
            with viewing(visits[0], "--token", "new", address=address):
                expect(page.locator("#banner")).to_contain_text("token has changed")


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
