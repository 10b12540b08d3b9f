"""Marks in the store and the exports, and what --overwrite does with them."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.marks import Marks
from hydrotone.stream.store.recorder import Recorder
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.export import export
from hydrotone.tools.review.marking import carry_marks, put_mark
from tests.analysed import hydrotone, read_table, tones, write
from tests.stored import MIDNIGHT, feed, line, passage, record, tonals, windows


@pytest.fixture
def store(tmp_path):
    record(tmp_path, [*windows(0, 4, epoch=MIDNIGHT), *(passage("end", n, n, n + 1, epoch=MIDNIGHT) for n in (1, 2))])
    return SampledStore(tmp_path)


def test_marks_are_exported_and_their_text_stays_text(store):
    put_mark(store, "a", "vessel", 2, "wrong", "=HYPERLINK(1)", 'a "whale",\nit seems')
    put_mark(store, "a", "track", 1, "wrong", "", "")
    put_mark(store, "a", "track", 1, "right", "", "")
    put_mark(store, "a", "track", 2, "right", "", "")
    put_mark(store, "a", "track", 2, None, " ", "")
    export(store, "csv", out := store.folder / "export")
    assert [row["mark"] for row in read_table(out / "vessels.csv")] == ["", "wrong"]
    assert [row["mark"] for row in read_table(out / "tracks.csv")] == ["right", ""]
    assert [(float(row["vessel_s"]), row["passages"]) for row in read_table(out / "presence.csv")] == [(1, "1")]
    track, vessel = read_table(out / "marks.csv")
    assert (track["subject"], track["number"], round(float(track["low_hz"]))) == ("track", "1", 100)
    assert (vessel["label"], vessel["note"]) == ("'=HYPERLINK(1)", 'a "whale",\nit seems')
    assert vessel["start_utc"] == "2024-06-02T00:00:02.000Z"


def test_a_file_of_a_later_format_is_left_alone(store):
    put_mark(store, "a", "vessel", 1, "right", "", "")
    with closing(sqlite3.connect(store.folder / "marks.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    before = (store.folder / "marks.sqlite").read_bytes()
    with pytest.raises(UserError, match="newer Hydrotone"):
        put_mark(store, "a", "vessel", 1, "wrong", "", "")
    assert (store.folder / "marks.sqlite").read_bytes() == before


def test_overwrite_keeps_every_mark_and_moves_it_only_to_the_same_line_in_the_same_audio(tmp_path):
    path, out, quick = write(tmp_path / "a.wav", tones(12)), tmp_path / "out", {"rtfm": False, "demon": False}
    tracks = analyze(path, out=out, band=(10, 200), **quick).tracks
    store = SampledStore(out)
    for track, hz in zip(tracks.track.tolist(), tracks.frequency_hz, strict=True):
        put_mark(store, store.runs()[0].run, "track", track, "right" if hz > 100 else "wrong", f"{hz:.0f} Hz", "")

    done = hydrotone("analyze", path, "--band", "100:200", "--no-rtfm", "--no-demon", "--out", out, "--overwrite")
    assert "1 carried over, and 1 that fit nothing" in done.stdout
    assert [(row["track"], row["mark"]) for row in read_table(out / "tracks.csv")] == [("1", "right")]
    assert sorted(row["label"] for row in read_table(out / "marks.csv")) == ["144 Hz", "61 Hz"]

    write(path, tones(12) * np.float32(0.9))
    analyze(path, out=out, overwrite=True, band=(10, 200), **quick)
    assert carry_marks(out) == (0, 2)
    assert len(Marks(out).read()) == 2


class Analyses:
    """Made-up analyses of one recording, of which each takes the place of the last."""

    def __init__(self, folder):
        self._settings = Settings(source=[str(write(folder / "a.wav", tones(60)))], out=folder / "out", overwrite=True)

    def mark(self, subject, number, label):
        put_mark(SampledStore(self._settings.out), "a", subject, number, "right", label, "")

    def labels_after(self, run, messages):
        with closing(Recorder(self._settings, FileSource(self._settings))) as recorder:
            feed(recorder, messages)
        carry_marks(self._settings.out)
        return {mark.number: mark.label for mark in Marks(self._settings.out).read(run)}


def test_a_mark_finds_its_own_among_vessels_that_pass_together(tmp_path):
    def labels_after(run, *vessels):
        told = [
            passage("end", n, 0, 4, run, lines_hz=hz, lines_db=[-40.0] * len(hz), bearing_deg=bearing_deg)
            for n, (hz, bearing_deg) in enumerate(vessels)
        ]
        return analyses.labels_after(run, [*windows(0, 4, run), *told])

    analyses = Analyses(tmp_path)
    ferry, tug, sister = ([20.0, 40.0, 60.0], 350), ([33.0, 66.0], 350), ([20.0, 40.0, 75.0], 350)
    labels_after("a", ferry, tug)
    analyses.mark("vessel", 0, "ferry")
    assert labels_after("b", tug, (ferry[0], 170)) == {}
    assert labels_after("c", tug, sister, ferry) == {2: "ferry"}
    assert labels_after("d", tug, ([40.1, 60.1], 15)) == {1: "ferry"}


@pytest.mark.parametrize("angle", ["bearing_deg", "elevation_deg"])
def test_a_mark_on_a_track_stays_with_its_ship_where_another_has_that_frequency(tmp_path, angle):
    def labels_after(run, *courses, first_s=1):
        def lines(end_s):
            return [line(n, end_s, frequency_hz=120.0, **{angle: at(end_s)}) for n, at in enumerate(courses, 1)]

        return analyses.labels_after(run, [tonals(s - 1, s, lines(s), run) for s in range(first_s, 61)])

    analyses, turning, still = Analyses(tmp_path), (lambda time_s: 1.4 * time_s), (lambda _: 85.0)
    labels_after("a", turning, still)
    analyses.mark("track", 1, "ferry")
    assert labels_after("b", still) == {}
    assert labels_after("c", still, turning, first_s=28) == {2: "ferry"}
    assert labels_after("d", lambda _: None) == {1: "ferry"}  # without the array
