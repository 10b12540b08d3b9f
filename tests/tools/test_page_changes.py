"""The page in a real browser, while its folder, its feed or its server changes."""

import base64
import io
import re
from contextlib import ExitStack

from matplotlib.image import imread
from playwright.sync_api import expect

from hydrotone.stream.settings import Settings
from hydrotone.stream.store.recorder import Recorder
from hydrotone.tools.bench.parts.system import free_address
from tests.desk import BAND, LINE_HZ, press, seconds, two_visits, viewing
from tests.display import publishing, serving, status
from tests.page import REFUSALS, Waterfall, opened, see_line, soon
from tests.stored import MIDNIGHT, feed, gram, line, passage, record, tonals


def pixels(page, panel):
    url = page.locator(f"#{panel} canvas").evaluate("(canvas) => canvas.toDataURL()")
    return imread(io.BytesIO(base64.b64decode(url.partition(",")[2])))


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
            crowd = [line(n, s + 1, frequency_hz=10.0 + n) for n in range(1, 181 + s)]  # 199 only at the last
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


def test_a_wrong_token_and_a_changed_one_are_named(browser, tmp_path):
    record(tmp_path, two_visits())
    address = free_address()
    with ExitStack() as first:
        first.enter_context(viewing(tmp_path, "--token", "old", address=address))
        with opened(browser, address, REFUSALS) as page:
            page.goto(f"http://{address}/?token=wrong#vessel=2")
            expect(page.get_by_role("alert")).to_contain_text("not the right one")
            assert "wrong" not in page.url
            page.fill("[name=token]", "old")
            page.click("button")
            expect(page.locator("#card h2")).to_contain_text("2 of 2")
            first.close()
            with viewing(tmp_path, "--token", "new", address=address):
                expect(page.locator("#banner")).to_contain_text("token has changed")
