"""What the store keeps of a run, and how it reads back."""

import sqlite3
from contextlib import closing
from itertools import chain

import numpy as np
import pytest

from hydrotone.stream.store.reader import Store
from tests.recordings import noise, write
from tests.stored import LINE_POINT, MIDNIGHT, ends_s, line, message, names, record, tonals, windows


def test_a_level_that_is_no_number_is_stored_as_silence(tmp_path):
    layers = {"level_db": np.array([np.nan, -np.inf, -40]), "floor_db": np.full(3, -90.0)}
    record(tmp_path, [message("sbl", 0, 0.5, **layers, first_hz=10, step_hz=1, reference="")])
    assert Store(tmp_path).waterfall("a", "sbl").layers["level_db"].tolist() == [[-300, -300, -40]]


def test_a_track_keeps_its_first_row_and_the_first_of_each_second(tmp_path):
    record(tmp_path, windows(0.2, 3.5))
    assert ends_s(Store(tmp_path)) == [0.7, 1, 2, 3]


def test_every_row_is_kept_on_request(tmp_path):
    sent = list(windows(0, 3))
    record(tmp_path, sent, all_detections=True, waterfall_step=0)
    store = Store(tmp_path)
    assert ends_s(store) == [each.end_s for each in sent[::2]]
    stored = store.waterfall("a", "sbl")
    np.testing.assert_allclose(stored.layers["level_db"], [each.body.level_db for each in sent[::2]], atol=0.0051)
    assert stored.axis[LINE_POINT] == 10 + 0.5 * LINE_POINT


def test_a_repeated_measurement_is_kept_once(tmp_path):
    repeats = [tonals(9, 10 + tick / 20, [line(1, 10.0, method="lofar")]) for tick in range(30)]
    record(tmp_path, repeats, all_detections=True)
    assert [track.detections for track in Store(tmp_path).tracks("a")] == [1]


def test_thinned_rows_hold_the_mean_power_of_their_period(tmp_path):
    sent = list(windows(0, 9))
    record(tmp_path, sent, waterfall_step=2)
    stored = Store(tmp_path).waterfall("a", "sbl")
    assert stored.end_s == pytest.approx([1.95, 3.95, 5.95, 7.95, 9])
    powers = [10 ** (each.body.level_db / 10) for each in sent[::2] if 2 <= each.end_s < 4]
    np.testing.assert_allclose(stored.layers["level_db"][1], 10 * np.log10(np.mean(powers, axis=0)), atol=0.26)
    assert (stored.layers["level_db"][:, LINE_POINT] == -40).all()


def test_reading_fewer_rows_keeps_a_brief_peak(tmp_path):
    sent = list(windows(0, 30))
    sent[500].body.level_db[7] = -20
    sent[501].body.lines[0].level_db = -20
    record(tmp_path, sent, waterfall_step=0, all_detections=True)
    store = Store(tmp_path)
    level_db = store.waterfall("a", "sbl", max_rows=4).layers["level_db"]
    assert (level_db[:, 7] > -21).tolist() == [False, True, False, False]
    assert [row.level_db for row in store.detections("a", max_rows=4) if row.track == 1] == [-40, -20, -40, -40]


def test_rtfm_columns_become_rows(tmp_path):
    image = np.zeros((8, 5), np.float32)
    image[:4, 2] = 100
    axes = {"first_s": 0.1, "step_s": 0.2, "first_hz": 0.0, "step_hz": 2.0, "variant": "guided", "empty": False}
    record(tmp_path, [message("rtfm", 0, 1.6, image=image, **axes)], waterfall_step=1)
    np.testing.assert_allclose(Store(tmp_path).waterfall("a", "rtfm").layers["image"], image[[0, 7]], rtol=0.06)


def test_a_run_over_midnight_lies_in_two_files_and_reads_as_one(tmp_path):
    record(tmp_path, windows(0, 10, epoch=MIDNIGHT - 4.5), waterfall_step=2)
    assert names(tmp_path) == ["hydrotone-2024-06-01.sqlite", "hydrotone-2024-06-02.sqlite"]
    store = Store(tmp_path)
    (run,) = store.runs()
    assert (run.start_s, run.end_s, run.start_utc, run.end_utc) == (0, 10, MIDNIGHT - 4.5, MIDNIGHT + 5.5)
    assert ends_s(store, start_s=3, end_s=7) == [3, 4, 5, 6]
    assert store.waterfall("a", "sbl", 2, 8).end_s == pytest.approx([3.95, 5.95, 7.95])
    track, _ = store.tracks("a")
    assert (track.start_s, track.end_s, track.detections, track.high_hz) == (0, 10, 11, 100.1)
    assert track.frequency_hz == pytest.approx(100 + np.mean(ends_s(store)) / 100)
    assert store.kinds("a") == ["sbl"]


def test_restarts_append_and_the_token_is_not_stored(tmp_path):
    record(tmp_path, chain(windows(0, 2, "a"), windows(0, 3, "b")), token="open-sesame-0123456789", window=1)
    record(tmp_path, windows(6, 8, "b"))
    store = Store(tmp_path)
    assert [(run.run, run.end_s, run.settings["window"]) for run in store.runs()] == [("a", 2, 1), ("b", 8, 1)]
    assert ends_s(store, "b") == [0.5, 1, 2, 3, 6.5, 7, 8]
    assert [episode[:3] for episode in store.episodes("b")] == [("unstored", 3, 6)]
    assert not any(b"sesame" in path.read_bytes() for path in tmp_path.iterdir())


def test_each_run_of_a_replay_knows_its_files(tmp_path):
    files = [write(tmp_path / f"{name}.wav", noise(1000)) for name in "abc"]
    record(tmp_path / "out", chain(windows(0, 3, "a"), windows(0, 3, "b")), source=files)
    store = Store(tmp_path / "out")
    assert [each.path for each in store.recordings("b")] == list(map(str, files))
    assert store.recordings("a") == store.recordings("b")


def test_passages_and_gaps_read_as_one_row_each(tmp_path):
    peak = {"peak_s": 2.0, "peak_db": -40.0, "bearing_deg": None}
    start = message("events", 1, 2, event="vessel_start", vessel=4, fundamental_hz=None, lines=3, **peak)
    end = message("events", 1, 9, event="vessel_end", vessel=4, fundamental_hz=12.5, lines=5, **peak)
    gap = message("events", 3, 5.98, event="gap")
    record(tmp_path, [*windows(0, 3), start, gap, *windows(6, 9), end])
    passage, missed = Store(tmp_path).episodes("a")
    assert (passage.event, passage.start_s, passage.end_s, passage.fundamental_hz) == ("vessel", 1, 9, 12.5)
    assert missed[:3] == ("gap", 3, 6)


def test_the_files_do_not_depend_on_which_kind_runs_ahead(tmp_path):
    sent = list(windows(0, 10, epoch=MIDNIGHT - 4.5))
    record(tmp_path / "mixed", sent)
    record(tmp_path / "ahead", sorted(sent, key=lambda each: each.kind))
    for name in names(tmp_path / "mixed"):
        found = []
        for folder in ("mixed", "ahead"):
            with closing(sqlite3.connect(tmp_path / folder / name)) as database:
                tables = ("detections", "tracks", "clock", "events")
                found.append([database.execute(f"SELECT * FROM {table}").fetchall() for table in tables])
        assert found[0] == found[1]
    np.testing.assert_equal(*(Store(tmp_path / name).waterfall("a", "sbl").arrays() for name in ("mixed", "ahead")))
