import os
from collections import defaultdict
from contextlib import closing, suppress
from itertools import pairwise

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from hydrotone.algorithms.simulate import Line, Sea, Ship, demo_ships, ring_array
from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.inputs.sources.simulated import write_demo_array
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.reader import Store
from hydrotone.tools.archive import chunks
from hydrotone.tools.archive.job import Job
from hydrotone.tools.archive.workers import connect
from hydrotone.tools.bench.parts.system import running
from tests.analysed import RATE, hydrotone, tones, write
from tests.live import START_S, eventually

GIVEN = {"band": (10, 200), "rtfm": False, "stride": 0.1}
FLAGS = ("--band", "10:200", "--no-rtfm", "--stride", 0.1)


def write_archive(folder):
    """A ship that passes over two edges, a close pair, a faint line, and a gap longer than a lead-in, over midnight."""
    harmonics = tuple(Line(21.3 * order, 30) for order in (1, 2, 3, 5, 7))
    ships = [
        Ship((Line(120.0, 25), Line(121.0, 25), Line(181.7, 6))),
        Ship(harmonics, closest_s=125, closest_m=300, speed_m_s=6, audible_s=90),
    ]
    sea = Sea(RATE, ring_array(1), ships)
    for time, seconds in {"01T235800": 100, "01T235940": 140, "02T000800": 80}.items():
        write(folder / f"sea_202406{time}Z.wav", sea.read(seconds * RATE))
    return folder


def dask_cluster():
    return LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")


def by_second(store):
    """For each track, its frequency and family in each second."""
    tracks = defaultdict(dict)
    for row in store.detections(store.runs()[0].run):
        tracks[row.track][int(row.end_s)] = row.frequency_hz, row.family
    return tracks


def agreement(one, other):
    return sum(second in other and abs(other[second][0] - hz) <= 0.05 for second, (hz, _) in one.items())


def test_a_job_that_loses_a_worker_and_is_resumed_gives_the_serial_results(tmp_path):
    files, out = write_archive(tmp_path / "in"), tmp_path / "shared"
    analyze(files, out=tmp_path / "serial", **GIVEN)
    settings = Settings(source=[files], out=out, **GIVEN)
    with connect(2) as pool:
        job = Job(out, FileSource(settings), settings, pool, longest_s=80)
        assert job.chunks == 4
        with closing(job.run()) as steps:
            next(steps)
            workers = [child for child in psutil.Process().children() if "spawn_main" in str(child.cmdline())]
            assert len(workers) == 2
            assert not any(worker.net_connections("all") for worker in workers)
            workers[0].kill()
            with pytest.raises(UserError, match="still running"):
                next(Job(out, FileSource(settings), settings, pool).run())
            next(steps)
        changed = settings.model_copy(update={"window": 1.0})
        with pytest.raises(UserError, match="unfinished job"):
            Job(out, FileSource(changed), changed, pool)
    assert not psutil.wait_procs(workers, 10)[1]
    with dask_cluster() as cluster:
        done = hydrotone("analyze", files, "--out", out, *FLAGS, "--scheduler", cluster.scheduler_address)
    assert done.returncode == 0, done.stderr
    assert "Resuming" in done.stdout
    assert {path.name for path in out.iterdir()} == {
        *("detections.csv", "tracks.csv", "events.csv", "vessels.csv", "presence.csv", "levels.csv", "overview.png"),
        *("hydrotone-2024-06-01.sqlite", "hydrotone-2024-06-02.sqlite"),
    }

    stores = Store(tmp_path / "serial"), Store(out)
    serial, shared = map(by_second, stores)
    assert len(shared) == len(serial) >= 10
    twins = {track: max(shared, key=lambda other: agreement(serial[track], shared[other])) for track in serial}
    assert set(twins.values()) == set(shared)
    agreeing = sum(agreement(serial[track], shared[twin]) for track, twin in twins.items())
    assert agreeing >= 0.99 * max(sum(map(len, tracks.values())) for tracks in (serial, shared))
    families = [{family for track in tracks.values() for _, family in track.values()} for tracks in (serial, shared)]
    assert len(families[0]) == len(families[1]) > 1

    expected, joined = (store.episodes(store.runs()[0].run) for store in stores)
    assert [each.event for each in joined] == [each.event for each in expected] == ["vessel", "gap"]
    np.testing.assert_allclose([each[1:5] for each in joined], [each[1:5] for each in expected], rtol=0, atol=1)
    expected, joined = (store.waterfall(store.runs()[0].run, "fft") for store in stores)
    np.testing.assert_array_equal(joined.end_s, expected.end_s)
    np.testing.assert_allclose(joined.layers["level_db"], expected.layers["level_db"], atol=0.5)


def test_chunks_follow_the_audio_and_not_the_calendar(tmp_path):
    for month in (1, 6):
        write(tmp_path / f"a_20240{month}01T000000Z.wav", tones(200))
    settings = Settings(source=[tmp_path], **{"from": "40"})
    source = FileSource(settings)
    edges_s = chunks.plan(source, settings, workers=2, longest_s=100)
    parts = [source.cut(round(a * RATE), round(b * RATE)) for a, b in pairwise(edges_s)]
    assert [part.seconds for part in parts] == pytest.approx([90] * 4, abs=4)
    assert sum(part.seconds for part in parts) == 360


def test_a_job_reads_a_table_at_home_and_reports_what_a_worker_skipped(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "hydrophone.csv").write_text("end_to_end_db\n176\n")
    path, out = write(tmp_path / "a.wav", np.outer(tones(8), [1, 0])), tmp_path / "out"
    settings = Settings(source=[path], out=out, calibration="~/hydrophone.csv", **GIVEN)
    source = FileSource(settings)
    os.truncate(path, path.stat().st_size * 2 // 3)
    with connect(1) as pool:
        job = Job(out, source, settings, pool)
        list(job.run())
    assert list(job.flagged) == [(2, "dead")]
    assert source.report.incomplete
    assert source.warnings[0].startswith("skipped the rest of a.wav")
    store = Store(out)
    levels_db = [track.level_db_re_1upa for track in store.tracks(store.runs()[0].run)]
    assert levels_db == pytest.approx([176 - 3 - 20] * 2, abs=1)


def test_a_task_that_kills_every_worker_is_given_up():
    with connect(1) as pool, pytest.raises(tuple(pool.faults)):
        pool.submit(os._exit, 1).result()


def test_workers_end_with_a_command_that_is_killed(tmp_path):
    with running("analyze", write(tmp_path / "a.wav", tones(3000)), "--out", tmp_path / "out", "--workers", 1) as job:
        eventually(lambda: any(child.cpu_times().user > 1 for child in job.children()), START_S)
        children = job.children()
        job.kill()
    eventually(lambda: not any(map(is_working, children)))


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_a_minute_with_a_gap_at_an_edge_has_one_row_of_levels(tmp_path):
    for time in ("000000", "000045"):
        write(tmp_path / f"a_20240601T{time}Z.wav", tones(10))
    settings = Settings(source=[tmp_path], **GIVEN)
    records = []
    for span_s in (0, 20), (20, 56):
        packed = chunks.analyse(*span_s, chunks.audio_for(*span_s, FileSource(settings), settings), settings, "a", 20)
        records += [record for batch in chunks.Chunk.unpack(packed).batches for record in batch.records]
    assert [(record.start_s, record.end_s) for record in records] == [(0, 55)]


def test_a_job_hears_an_arrays_sources_and_propellers_when_a_serial_run_does(tmp_path):
    write_demo_array(tmp_path / "ring.csv")
    path = write(tmp_path / "a.wav", Sea(2500, ring_array(8), demo_ships()).read(60 * 2500), 2500)
    given = {"array": tmp_path / "ring.csv", "rtfm": False, "stride": 0.25}
    analyze(path, out=tmp_path / "serial", **given)
    settings = Settings(source=[path], out=tmp_path / "job", **given)
    with connect(1) as pool:
        list(Job(tmp_path / "job", FileSource(settings), settings, pool).run())
    serial, job = (Store(tmp_path / name) for name in ("serial", "job"))
    (expected,), (found,) = (store.passages(store.runs()[0].run) for store in (serial, job))
    assert found.shaft_hz
    assert found == expected
