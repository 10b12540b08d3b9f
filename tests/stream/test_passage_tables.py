"""Passages, presence and the vessel of a track, from made-up messages."""

import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.library import Library
from hydrotone.stream.store.reader import Store
from hydrotone.tools.review.library import add_passage
from tests.stored import MIDNIGHT, line, message, record, tonals

EPOCH = MIDNIGHT - 1800
FACTS = {"fundamental_hz": 7.5, "lines": 3, "peak_db": -40.0, "bearing_deg": None}


def told(event, vessel, start_s, end_s, **facts):
    kind = "passages" if event == "update" else "events"
    body = FACTS | {"event": f"vessel_{event}", "vessel": vessel, "peak_s": (start_s + end_s) / 2} | facts
    return message(kind, start_s, end_s, epoch=EPOCH, **body)


def heard(first_s, last_s):
    return [tonals(s, s + 100, [line(1, s + 100), line(2, s + 100)], epoch=EPOCH) for s in range(first_s, last_s, 100)]


@pytest.fixture
def store(tmp_path):
    """From 23:30 to 00:20, and from 03:00 to 03:30. Vessel 1 spans midnight, and 3 is under way at the end."""
    lines = {"lines_hz": [30.0, 45.0, 60.0], "lines_db": [-50.0, -40.0, -45.0], "shaft_hz": 2.5, "blades": 4}
    messages = [*heard(0, 1500), told("start", 1, 1200, 1500), *heard(1500, 3000)]
    messages += [told("end", 1, 1200, 2400, tracks=[1], **lines), told("update", 1, 1200, 2300)]
    messages += [told("end", 2, 2200, 2800), *heard(12_600, 14_400), told("start", 3, 13_000, 13_100)]
    record(tmp_path, [*messages, told("update", 3, 13_000, 14_300, state="quiet", tracks=[1])])
    return Store(tmp_path)


def test_each_passage_is_one_row_as_it_was_last_told(store):
    rows = store.passages("a")
    assert [(row.vessel, row.end_s, row.state, row.blades) for row in rows] == [
        (1, 2400, "gone", 4),
        (2, 2800, "gone", None),
        (3, 14_300, "quiet", None),
    ]
    assert (rows[0].start_utc, rows[0].peak_utc) == (MIDNIGHT - 600, MIDNIGHT)
    assert [each.end_s for each in store.episodes("a") if each.vessel] == [2400, 2800, 14_300]


def test_presence_counts_effort_and_overlapping_passages_once(store):
    assert store.presence("a") == [
        (MIDNIGHT - 3600, -1800, 1800, 600, 1),
        (MIDNIGHT, 1800, 1200, 1000, 1),
        (MIDNIGHT + 3 * 3600, 12_600, 1800, 1300, 1),
    ]


def test_a_line_has_the_vessel_that_had_its_track_at_the_time(store):
    vessel_at = {row.end_s: row.vessel for row in store.detections("a") if row.track == 1}
    assert [vessel_at[time_s] for time_s in (1100, 1300, 2400, 2500, 14_000)] == [None, 1, 1, None, 3]
    assert {row.vessel for row in store.detections("a", 1500, 1700)} == {1, None}
    assert {(track.track, track.vessel) for track in store.tracks("a")} == {(1, 3), (2, None)}


def test_a_stored_passage_goes_into_a_library_once(store, tmp_path):
    path = tmp_path / "new" / "ships"
    add_passage(path, store, "a", 1, "Wrong")
    add_passage(path, store, "a", 1, " Île  de Groix ")
    (entry,) = Library(path).entries()
    assert (entry.name, entry.origin.heard_utc) == ("Île de Groix", MIDNIGHT)
    assert (entry.signature.lines_hz, entry.signature.blades) == ([30, 45, 60], 4)
    for vessel, name, cause in (9, "x", "no vessel 9"), (2, "x", "neither 3 lines"), (1, " ", "name must"):
        with pytest.raises(UserError, match=cause):
            add_passage(path, store, "a", vessel, name)


def test_another_file_is_not_taken_for_a_library(store, tmp_path):
    (tmp_path / "notes.txt").write_text("Ferries, spring\n" * 20)
    for path in tmp_path / "notes.txt", next(tmp_path.glob("*.sqlite")):
        before = path.read_bytes()
        with pytest.raises(UserError, match="library of vessels"):
            add_passage(path, store, "a", 1, "x")
        assert path.read_bytes() == before
