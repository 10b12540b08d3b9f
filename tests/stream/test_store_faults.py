"""The store outlives a kill, a full disk, and files that are damaged or of another release."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.recorder import Recorder
from hydrotone.tools.export import export
from tests.stored import ends_s, feed, line, names, record, tonals, windows
from tests.systems import files_limited_to


def test_a_killed_writer_leaves_all_that_it_flushed(tmp_path):
    script = f"""
from tests.stored import Recorder, Settings, windows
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
