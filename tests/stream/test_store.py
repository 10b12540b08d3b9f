import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.recorder import Recorder
from hydrotone.tools.export import export
from tests.recordings import noise, write
from tests.stored import LINE_POINT, MIDNIGHT, feed, line, message, record, tonals, windows
from tests.systems import files_limited_to


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def ends_s(store, run="a", track=1, **span):
    return [row.end_s for row in store.detections(run, **span) if row.track == track]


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


def test_a_killed_writer_leaves_all_that_it_flushed(tmp_path):
    script = f"""
from tests.recordings import noise, write
from tests.stored import *
recorder = Recorder(Settings(out={str(tmp_path)!r}, waterfall_step=5))
for each in windows(0, 1e6):
    recorder.process(each)
    if each.kind == "tonals" and each.end_s % 0.5 == 0:
        recorder.flush()
        print(each.end_s, flush=True)
"""
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, stdout=subprocess.PIPE) as writer:
        for _ in range(20):
            flushed_s = float(writer.stdout.readline())
            assert ends_s(Store(tmp_path))[-1] >= flushed_s // 1
        writer.kill()
        flushed_s = max([flushed_s, *map(float, writer.stdout)])
    store = Store(tmp_path)
    assert ends_s(store)[-1] >= flushed_s // 1
    assert store.waterfall("a", "sbl").end_s[-1] >= flushed_s
    record(tmp_path, windows(0, 1, "b"))
    assert len(store.runs()) == 2


@pytest.mark.parametrize(("full_s", "episodes"), [(5, []), (130, ["unstored"])])
def test_a_full_disk_is_a_warning_and_writing_resumes(tmp_path, full_s, episodes):
    recorder = Recorder(Settings(out=tmp_path))
    feed(recorder, windows(0, 2))
    with files_limited_to(0):
        feed(recorder, windows(1.55, full_s))
    assert "cannot store results" in recorder.warnings[0]
    feed(recorder, windows(full_s - 0.45, full_s + 2))
    assert not recorder.warnings
    store = Store(tmp_path)
    lost = store.episodes("a")
    assert [episode.event for episode in lost] == episodes
    missing = set(range(1, full_s + 3)) - set(ends_s(store))
    assert all(lost[0].start_s <= second <= lost[0].end_s < 30 for second in missing)
    recorder.close()


def test_the_size_cap_holds_and_drops_the_oldest_results(tmp_path):
    (tmp_path / "notes.sqlite").write_text("mine")
    recorder = Recorder(Settings(out=tmp_path, max_size_gb=0.002, waterfall_step=0))
    for second in range(200):
        feed(recorder, windows(second - 0.45, second + 1))
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2e6
    recorder.close()
    kept_s = ends_s(Store(tmp_path))
    assert 10 < kept_s[0] < 170
    assert kept_s[1:] == list(range(int(kept_s[1]), 201))
    assert (tmp_path / "notes.sqlite").read_text() == "mine"


def test_earlier_results_go_only_when_asked(tmp_path):
    record(tmp_path, windows(0, 1))
    (tmp_path / "detections.csv").touch()
    (tmp_path / "notes.csv").touch()
    Recorder.check(Settings(out=tmp_path), live=True)
    with pytest.raises(UserError, match="--overwrite"):
        Recorder.check(Settings(out=tmp_path), live=False)
    assert len(names(tmp_path)) == 3
    record(tmp_path, windows(5, 6), overwrite=True)
    assert names(tmp_path) == ["hydrotone-day-0001.sqlite", "notes.csv"]
    assert min(ends_s(Store(tmp_path))) > 5
    with pytest.raises(UserError, match="cannot write results"):
        Recorder.check(Settings(out=tmp_path / "notes.csv"), live=True)


def test_a_damaged_or_newer_file_is_named_and_left_alone(tmp_path):
    path = tmp_path / "hydrotone-day-0001.sqlite"
    with pytest.raises(UserError, match="holds no stored results"):
        Store(tmp_path)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer Hydrotone"):
        Store(tmp_path).runs()
    path.write_bytes(b"damaged" * 1000)
    record(tmp_path, windows(0, 1))
    assert path.read_bytes() == b"damaged" * 1000
    with pytest.raises(UserError, match="Move it out"):
        Store(tmp_path).runs()
    path.unlink()
    assert ends_s(Store(tmp_path)) == [0.5, 1]


def test_an_empty_day_file_is_named_and_left_alone(tmp_path):
    (empty := tmp_path / "hydrotone-day-0001.sqlite").touch()
    record(tmp_path, windows(0, 1))
    with pytest.raises(UserError, match=f"{empty.name}: it is empty"):
        export(Store(tmp_path), "csv", tmp_path / "export")
    assert not empty.stat().st_size


def test_what_a_file_lacks_reads_as_unknown_and_is_added_by_a_writer(tmp_path):
    record(tmp_path, [tonals(0, 1, [line(1, 1.0, bearing_deg=30.0)])])
    with closing(sqlite3.connect(tmp_path / "hydrotone-day-0001.sqlite")) as database:
        database.executescript("""
            ALTER TABLE detections DROP COLUMN bearing_deg; ALTER TABLE tracks DROP COLUMN snr_db; DROP TABLE records;
            ALTER TABLE detections ADD COLUMN of_a_later_release TEXT""")
    store = Store(tmp_path)
    (row,), (track,) = store.detections("a"), store.tracks("a")
    assert (row.bearing_deg, row.snr_db, track.bearing_deg, track.snr_db) == (None, 15, 30, None)
    assert list(store.table("a", "levels")) == []
    record(tmp_path, [tonals(1, 2, [line(1, 2.0, bearing_deg=40.0)])])
    assert names(tmp_path) == ["hydrotone-day-0001.sqlite"]
    assert [(row.bearing_deg, row.ambiguity) for row in store.detections("a")] == [(None, None), (40, None)]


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
