"""What users have stored opens in every later release."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.schema import TABLES
from hydrotone.tools.export import FORMATS, export
from tests.stored import MIDNIGHT, record, windows

MANUAL = Path(__file__).parents[2] / "docs" / "store.md"


@pytest.fixture
def folder(tmp_path):
    with closing(sqlite3.connect(tmp_path / "hydrotone-2024-06-02.sqlite")) as database:
        database.executescript(Path(__file__).with_name("store_v1.sql").read_text())
    return tmp_path


def test_it_reads(folder):
    store = Store(folder)
    (run,) = store.runs()
    assert (run.run, run.stream, run.start_utc, run.settings["window"]) == ("a", "hydrotone", MIDNIGHT, 0.5)
    (row,), (track,), (passage,) = store.detections("a"), store.tracks("a"), store.episodes("a")
    assert (row.frequency_hz, row.level_db, row.method, row.bearing_deg) == (10.5, -40, "sbl", 30)
    assert (track.track, track.fundamental_hz, passage.event, passage.peak_db) == (1, 5.25, "vessel", -40)
    waterfall = store.waterfall("a", "sbl")
    assert waterfall.axis.tolist() == [10, 10.5, 11]
    assert waterfall.layers["level_db"].tolist() == [[-300, -40.5, -91]]
    assert waterfall.layers["floor_db"].tolist() == [[-90, -90, -89.5]]
    assert all(export(store, name, folder / "export") for name in FORMATS)


def test_its_events_give_a_table_of_vessels_and_a_signature(folder):
    store = Store(folder)
    (passage,), (hour,) = store.passages("a"), store.presence("a")
    assert (passage.vessel, passage.peak_utc, passage.fundamental_hz) == (1, MIDNIGHT + 0.5, 5.25)
    assert (passage.state, passage.shaft_hz) == ("gone", None)
    assert hour == (MIDNIGHT, 0, 0.5, 0.5, 1)
    assert store.passage_lines("a", passage) == ([10.5], [-40])


def test_its_signature_has_all_lines_at_the_closest_point_and_not_each_at_its_loudest(folder):
    with closing(sqlite3.connect(folder / "hydrotone-2024-06-02.sqlite")) as database, database:
        database.execute(
            "INSERT INTO detections (run_id, start_s, end_s, frequency_hz, level_db, track) "
            "VALUES (1, 9, 10, 10.4, -30, 1)"
        )
    store = Store(folder)
    assert store.passage_lines("a", *store.passages("a")) == ([10.5], [-40])


def test_a_detection_is_a_named_tuple_in_the_order_of_the_table(folder):
    (row,) = Store(folder).detections("a")
    export(Store(folder), "csv", folder / "export")
    assert (folder / "export" / "detections.csv").read_text().splitlines()[0] == ",".join(row._asdict())
    assert row[2:4] == (10.5, -40)


def test_its_coarse_rtfm_rows_read_and_export(folder):
    waterfall = Store(folder).waterfall("a", "rtfm")
    assert waterfall.layers["image"][0] == pytest.approx([0, 100, 0, 10**0.35])
    export(Store(folder), "rtfm", folder / "export")
    with np.load(folder / "export" / "rtfm-vessel-1.npz") as found:
        assert np.interp([9.8, 19.5], found["frequency_hz"], found["spectrum"]) == pytest.approx([20, 0], abs=0.1)


def test_a_live_run_appends(folder):
    (path,) = folder.iterdir()
    before = path.read_bytes()
    record(folder, windows(0, 1, "b", MIDNIGHT + 60))
    assert path.read_bytes() == before
    assert all(export(Store(folder), name, folder / "export") for name in FORMATS)
    assert [len(list(Store(folder).tracks(run))) for run in "ab"] == [1, 2]


def test_the_manual_can_unpack_a_waterfall(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec(
        next(code for code in re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S) if "zlib" in code),
        names,
    )
    assert names["level_db"].tolist() == [-300, -40.5, -91]


def test_the_manuals_name_every_column():
    manuals = MANUAL.read_text("utf-8") + MANUAL.with_name("results.md").read_text("utf-8")
    names = [name for table in TABLES.values() for name in table.columns]
    assert not [name for name in names if f"`{name}`" not in manuals]
