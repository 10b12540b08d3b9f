"""Vessels' cards, marks and the library, in a real browser."""

import csv
from contextlib import ExitStack

from playwright.sync_api import expect

from hydrotone.stream.inputs.library import Library
from hydrotone.stream.store.marks import Marks
from hydrotone.tools.bench.parts.system import free_address
from tests.desk import two_visits, viewing
from tests.page import REFUSALS, opened, save, soon
from tests.stored import record

MARKUP = '<img src=x onerror="document.title=1">'
_PICK_AND_MARK_AT_ONCE = """(row) => {
    row.click();
    row.dispatchEvent(new KeyboardEvent("keydown", { key: "r", bubbles: true }));
}"""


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
