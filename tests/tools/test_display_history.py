"""What the page is given, from a live stream and from a store."""

import csv
import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotone.stream.net import wire
from hydrotone.stream.store.waterfalls import PackedRow
from hydrotone.tools.display.answers import answer
from hydrotone.tools.display.feed import Feed
from hydrotone.tools.display.questions import Question
from hydrotone.tools.results import tiles
from tests.display import ask, ask_desk, desk_of, levels_db, status
from tests.stored import LINE_POINT, MIDNIGHT, gram, line, message, record, tonals, unchecked, windows

LINE_HZ = 10 + 0.5 * LINE_POINT
DAY_S = 86_400


def heard(messages, feed=None):
    feed = feed or Feed("north")
    for each in messages:
        feed.take(wire.encode(each, "north", 0))
    return feed


def spectrum(end_s, over_db, length_s=0.5, epoch=None):
    level_db = np.asarray(over_db, np.float32) - 90
    axis = {"first_hz": 0.0, "step_hz": 0.5, "reference": "full-scale sine"}
    return message("sbl", end_s - length_s, end_s, "a", epoch, level_db=level_db, floor_db=level_db * 0 - 90, **axis)


def pixels(low=10, high=209.5, columns=100, rows=100, row_s=0.05, **more):
    return {"sbl": {"low": low, "high": high, "columns": columns, "rows": rows, "row_s": row_s, **more}}


@given(point=st.integers(0, 16_000), columns=st.integers(50, 2048))
def test_a_line_one_point_wide_keeps_its_level_and_place_among_few_pixels(point, columns):
    over_db = np.full(16_001, -60.0)
    over_db[point] = 17
    reply = ask(heard([spectrum(1.0, over_db)]).streams, grams=pixels(0, 8000, columns, rows=1))
    (row,) = levels_db(reply, "sbl", columns)
    (column,) = np.flatnonzero(row > -19)
    assert row[column] == 17
    assert column == pytest.approx(point / 16_000 * columns - 0.5, abs=0.501)


def test_a_zoomed_point_is_centred_on_its_frequency():
    reply = ask(heard(windows(0, 1)).streams, grams=pixels(LINE_HZ - 2, LINE_HZ + 2, columns=80))
    assert np.flatnonzero(levels_db(reply, "sbl", 80)[0] == 50).tolist() == list(range(35, 45))


@pytest.mark.parametrize("row_s", [0.2, 0.5, 2, 10])
def test_a_longer_row_is_the_mean_power(row_s):
    on_a_half = (spectrum(tick / 20, [30 if tick % 2 else -60] * 8) for tick in range(1, 401))
    reply = ask(heard(on_a_half).streams, grams=pixels(0, 3.5, columns=1, rows=2, row_s=row_s))
    assert levels_db(reply, "sbl", 1).ravel().tolist() == [27, 27]


def test_a_gap_stays_blank():
    reply = ask(heard(chain(windows(0, 2), windows(4, 5))).streams, grams=pixels(rows=120))
    blank = np.isnan(levels_db(reply, "sbl", 100)).all(axis=1)
    assert blank.tolist() == [False] * 20 + [True] * 40 + [False] * 40 + [True] * 20


def test_rows_asked_for_bit_by_bit_are_those_of_one_question():
    feed, held_s, rows = Feed("north"), None, {}
    for each in windows(0, 3):
        reply = ask(heard([each], feed).streams, grams=pixels(row_s=0.2, held_s=held_s))
        if painted := reply["grams"].get("sbl"):
            fresh = levels_db(reply, "sbl", 100)
            assert held_s is None or len(fresh) <= 2
            rows |= {painted["top"] - index: row for index, row in enumerate(fresh)}
            held_s = painted["held_s"]
    whole = levels_db(ask(feed.streams, grams=pixels(row_s=0.2, rows=15)), "sbl", 100)
    np.testing.assert_array_equal([rows[number] for number in range(14, -1, -1)], whole)


def test_old_rows_stay_in_reach_and_take_no_more_memory():
    def rows(first, last):
        return (spectrum(tick / 2, [10 + tick // 1000] * 8) for tick in range(first, last))

    feed = heard(rows(1, 3500))
    tracemalloc.start()
    heard(rows(3500, 4500), feed)
    grown, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert grown < 20_000
    for end_s, over_db in (100, 10), (700, 11), (2200, 14):
        reply = ask(feed.streams, end_s=end_s, grams=pixels(0, 3.5))
        assert (levels_db(reply, "sbl", 100) == over_db).all()


def test_endless_new_sources_take_a_fixed_and_small_share_of_memory():
    def sources(first, last):
        wide = dict.fromkeys(("level_db", "floor_db"), np.zeros(1921, np.float32))
        place = {"bearing_deg": 10.0, "elevation_deg": None}
        return (gram("source_demon", n - 1, n, beam=n, **wide, **place) for n in range(first, last))

    feed = heard(windows(0, 1))
    tracemalloc.start()
    heard(sources(1, 100), feed)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 10e6 < held < 50e6


def test_scrolling_through_a_wide_stored_band_keeps_only_so_much_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(tiles, "MOST_BYTES", 2_000_000)
    record(tmp_path, (spectrum(end_s, np.zeros(20_000), 1) for end_s in range(1, 321)))
    desk = desk_of(tmp_path)
    tracemalloc.start()
    for end_s in range(32, 321, 32):
        assert (levels_db(ask_desk(desk, end_s=end_s, grams=pixels(rows=30, row_s=1)), "sbl", 100) == 0).all()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 4e6  # of the 8 MB that were read


def test_the_probe_finds_the_line_beside_the_cursor():
    probe = {"gram": "sbl", "low": LINE_HZ - 1, "high": LINE_HZ + 6, "time_s": 1.0, "row_s": 0.05}
    found = ask(heard(windows(0, 2)).streams, probe=probe)["probe"]
    assert found == {"place": LINE_HZ, "over_db": pytest.approx(50), "level_db": pytest.approx(-40)}


def test_tracks_are_those_of_the_span_in_view():
    feed = heard(chain(windows(0, 10, tracks=[1]), windows(10, 20, tracks=[2])))
    (now,) = ask(feed.streams, span_s=5, details=True)["tracks"]
    (then,) = ask(feed.streams, end_s=8, span_s=5, details=True)["tracks"]
    assert (now["track"], now["frequency_hz"], now["bearing_deg"]) == (2, 200.2, None)
    assert then["track"] == 1
    assert all(3 < time_s <= 8 and hz == pytest.approx(100 + time_s / 100, abs=1e-3) for time_s, _, hz in then["path"])


def test_saved_tracks_have_utc_and_no_formula():
    lines = [line(1, 1.0), line(2, 1.0, method="=1+1")]
    feed = heard([tonals(0.5, 1.0, lines, epoch=MIDNIGHT)])
    rows = list(csv.DictReader(ask(feed.streams, csv=True)["csv"].splitlines()))
    assert [(row["track"], row["method"], row["frequency_hz"]) for row in rows] == [
        ("1", "sbl", "100.01"),
        ("2", "", "200.01"),
    ]
    assert rows[0]["utc"] == "2024-06-02T00:00:01.000Z"


def test_malformed_messages_leave_the_history_alone():
    good = spectrum(3.0, np.zeros(400))
    faults = [{"level_db": "loud"}, {"level_db": np.zeros((2, 400))}, {"step_hz": 0}, {"first_hz": None}]
    feed = heard(windows(0, 2))
    before = ask(feed.streams, grams=pixels())
    feed.take([b"sbl/north/", b"\xc1"])
    heard([replace(good, body=vars(good.body) | fault) for fault in faults], feed)
    heard([unchecked(kind, 2.5, 3.0) for kind in ("sbl", "tonals", "rtfm", "bearings", "events")], feed)
    assert ask(feed.streams, grams=pixels()) == before


def test_a_restarted_source_starts_afresh_and_its_earlier_run_stays():
    feed = heard(chain(windows(0, 5), windows(0, 1, run="b"), [status("a")], windows(1, 2, run="b")))
    assert {name: (each.run, each.extent_s, each.health()["state"]) for name, each in feed.streams.items()} == {
        "north": ("b", (0, 2), "starting"),
        "north (earlier run)": ("a", (0, 5), "ended"),
    }


def test_stored_results_show_what_the_live_stream_did(tmp_path):
    messages = list(windows(0, 20, epoch=MIDNIGHT - 10))
    record(tmp_path, messages)
    fields = {"end_s": 15, "span_s": 10, "grams": pixels(rows=10, row_s=1), "details": True}
    stored, live = ask_desk(desk_of(tmp_path), **fields), ask(heard(messages).streams, **fields)
    assert stored["utc"] == live["utc"] == MIDNIGHT + 5
    assert [track["track"] for track in stored["tracks"]] == [1, 2]
    assert stored["tracks"][0]["age_s"] == pytest.approx(14.5, abs=1)
    np.testing.assert_allclose(levels_db(stored, "sbl", 100), levels_db(live, "sbl", 100), atol=2)
    assert (levels_db(stored, "sbl", 100)[:, 30] == 50).all()


def test_a_view_of_weeks_reads_only_a_few_rows_for_each_on_screen(tmp_path, monkeypatch):
    def weeks():
        for end_s in range(600, 14 * DAY_S + 1, 600):
            yield spectrum(end_s, [10 + (end_s - 1) // DAY_S] * 8, 600, MIDNIGHT)
            yield tonals(end_s - 600, end_s, [line(1, end_s)], epoch=MIDNIGHT)

    record(tmp_path, weeks())
    unpacked, unpack = [], PackedRow.unpack
    monkeypatch.setattr(PackedRow, "unpack", lambda row, gram: unpacked.append(row) or unpack(row, gram))
    folder = desk_of(tmp_path)
    whole = ask_desk(folder, grams=pixels(0, 3.5, columns=1, rows=56, row_s=DAY_S / 4))
    np.testing.assert_allclose(levels_db(whole, "sbl", 1).ravel(), np.repeat(np.arange(23, 9, -1), 4), atol=0.5)
    assert len(unpacked) < 300
    unpacked.clear()
    an_hour = ask_desk(folder, end_s=5.5 * DAY_S, grams=pixels(0, 3.5, columns=1, rows=60, row_s=60))
    assert (levels_db(an_hour, "sbl", 1) == 15).all()
    assert len(unpacked) < 30


def test_each_stored_run_is_a_choice_and_the_newest_comes_first(tmp_path):
    record(tmp_path, chain(windows(0, 1, "a", MIDNIGHT), windows(0, 1, "b", MIDNIGHT + 60)), name="north")
    reply = desk_of(tmp_path).answer(Question())
    assert reply["streams"] == ["north, run 2: 2024-06-02 00:01 UTC", "north, run 1: 2024-06-02 00:00 UTC"]
    assert reply["run"] == "b"


def comings_and_goings():
    """Three stretches of 200 s, an hour apart, with tracks of 1 to 150 s whose level gives the time of each line."""
    random, lives, messages = np.random.default_rng(0), {}, []
    for first_s in (0, 3600, 7200):
        for _ in range(30):
            born_s = first_s + int(random.integers(1, 200))
            lives[len(lives) + 1] = born_s, min(born_s + int(random.choice([0, 3, 20, 150])), first_s + 200)
        for end_s in range(first_s + 1, first_s + 201):
            there = {track: born_s for track, (born_s, last_s) in lives.items() if born_s <= end_s <= last_s}
            lines = [  # a long window ends each track, as LOFAR's do
                line(track, end_s, frequency_hz=10.0 * track, level_db=-end_s, age_s=end_s - born_s)
                | {"start_s": end_s - (30 if end_s > born_s else 1)}
                for track, born_s in there.items()
            ]
            messages.append(tonals(end_s - 1, end_s, lines, epoch=MIDNIGHT - 3700))
    return lives, messages


@pytest.fixture(scope="module", params=["live", "stored"])
def watch(request, tmp_path_factory):
    lives, messages = comings_and_goings()
    if request.param == "live":
        return lives, partial(ask, heard(messages).streams)
    record(folder := tmp_path_factory.mktemp("watch"), messages)
    return lives, partial(ask_desk, desk_of(folder))


@pytest.mark.parametrize("span_s", [10, 150, 3000, 20_000])
@pytest.mark.parametrize("end_s", [100, 3703, 3790, 5000, 7400])
def test_the_table_has_every_track_with_its_true_last_values_at_every_scale(watch, end_s, span_s):
    lives, asking = watch
    reply = asking(end_s=end_s, span_s=span_s, details=True, csv=True)
    inside = {
        n: (born_s, min(last_s, end_s)) for n, (born_s, last_s) in lives.items() if born_s <= end_s < last_s + span_s
    }
    listed = {each["track"]: (each["level_db"], each["age_s"], each["present"]) for each in reply["tracks"]}
    assert listed == {n: (-last_s, last_s - born_s, last_s >= end_s - 1) for n, (born_s, last_s) in inside.items()}
    saved = {int(row["track"]): float(row["level_db"]) for row in csv.DictReader(reply["csv"].splitlines())}
    assert saved == {number: level_db for number, (level_db, _, _) in listed.items()}


def test_the_table_follows_the_frequency_zoom(watch):
    reply = watch[1](span_s=8000, band={"low": 295, "high": 325}, details=True)
    assert sorted(track["track"] for track in reply["tracks"]) == [30, 31, 32]


@pytest.mark.parametrize("is_live", [True, False])
def test_a_caption_is_that_of_the_time_in_view_and_a_gap_has_none(tmp_path, is_live):
    messages = []
    for end_s in (*range(1, 41), *range(101, 121)):
        messages += [message("events", 40, 100, event="gap")] * (end_s == 101)
        messages += [tonals(end_s - 1, end_s, []), gram("demon", end_s - 1, end_s, shaft_hz=2.0 + end_s // 20)]
    record(tmp_path, messages)
    asking = partial(ask, heard(messages).streams) if is_live else partial(ask_desk, desk_of(tmp_path))
    replies = [asking(end_s=end_s, details=True) for end_s in (10, 30, 70, 110)]
    assert [reply["axes"]["demon"].get("shaft_hz") for reply in replies] == [2, 3, None, 7]
    assert replies[2]["gaps"] == [(40, 100)]


def test_a_paused_reader_stays_with_a_run_whose_source_starts_again():
    feed = heard(chain(windows(0, 5), windows(0, 1, run="b")))
    replies = [answer(Question(stream="north", run="a", stays=stays), feed.streams) for stays in (True, False)]
    assert [(reply["stream"], reply["run"]) for reply in replies] == [("north (earlier run)", "a"), ("north", "b")]


def test_a_display_that_starts_after_the_end_shows_the_stored_run(tmp_path):
    record(tmp_path, windows(0, 3))
    reply = ask_desk(desk_of(tmp_path, feed=heard([status(state="ended")])), details=True)
    assert (reply["stream"], reply["last_s"], len(reply["tracks"])) == ("north", 3, 2)
