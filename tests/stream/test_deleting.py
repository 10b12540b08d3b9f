"""What --overwrite and --max-size-gb may remove, and when."""

import logging
import os

import pytest

from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.recorder import Recorder
from tests.analysed import RATE, hydrotone, tones
from tests.stored import ends_s, feed, message, names, record, windows

QUICK = {"band": (0, 200), "rtfm": False}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def watch(tmp_path):
    analyze(tones(2), rate=RATE, out=tmp_path / "watch", record_audio=True, **QUICK)
    return tmp_path / "watch"


@pytest.mark.parametrize("spelling", ["watch/audio/*.wav", "watch/../watch/audio", "picks"])
def test_an_input_is_never_removed_however_it_is_named(watch, spelling):
    (watch.parent / "picks").mkdir()
    link = os.symlink if os.name == "posix" else os.link  # Windows lets few users make symbolic ones
    link(next(watch.glob("audio/*.wav")), watch.parent / "picks" / "clip.wav")
    before = contents(watch)
    with pytest.raises(UserError, match="would remove the input"):
        analyze(watch.parent / spelling, out=watch, overwrite=True, **QUICK)
    assert contents(watch) == before


def test_standard_input_is_spared_and_an_empty_one_removes_nothing(watch):
    before = contents(watch)
    command = ["analyze", "-", "--out", watch, "--overwrite", "--no-rtfm", "--band", "0:200"]
    with next(watch.glob("audio/*.wav")).open("rb") as clip:
        assert "would remove the input" in hydrotone(*command, stdin=clip).stderr
    done = hydrotone(*command, "--rate", 8000, "--dtype", "int16", "--input-channels", 1, input="")
    assert done.returncode == 1
    assert contents(watch) == before


@pytest.mark.parametrize("flag", [{"overwrite": True}, {"max_size_gb": 0.001}])
def test_clips_that_were_moved_or_renamed_stay(watch, flag):
    clip = next(watch.glob("audio/*.wav"))
    (watch / "audio" / "keep").mkdir()
    kept = [watch / "audio" / "keep" / clip.name, clip.with_suffix(".1.wav")]
    for path in kept:
        path.write_bytes(clip.read_bytes())
    record(watch, windows(0, 120), waterfall_step=0, **flag)
    assert sorted(watch.rglob("*.wav")) == sorted(kept)


def test_a_table_with_no_store_beside_it_is_the_users(tmp_path):
    (tmp_path / "events.csv").write_text("my log")
    record(tmp_path, windows(0, 1), overwrite=True)
    assert (tmp_path / "events.csv").read_text() == "my log"


def test_results_stay_until_the_input_gives_new_ones_and_a_restart_removes_no_more(watch):
    before, memo = contents(watch), {}
    record(watch, [message("events", 0, 0, event="end")], overwrite=True)
    assert contents(watch) == before
    for run in "ab":
        recorder = Recorder(Settings(out=watch, overwrite=True), memo=memo)
        feed(recorder, windows(0, 1, run))
        recorder.close()
    assert [run.run for run in Store(watch).runs()] == ["a", "b"]


def test_the_cap_deletes_only_once_it_is_passed_and_logs_each_file(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    record(tmp_path, windows(0, 100), waterfall_step=0)
    (first,) = tmp_path.iterdir()
    cap_gb = 1.15 * first.stat().st_size / 1e9
    record(tmp_path, windows(0, 1, "b"), max_size_gb=cap_gb)
    assert first.exists()
    assert not caplog.messages
    record(tmp_path, windows(0, 30, "c"), max_size_gb=cap_gb, waterfall_step=0)
    assert not first.exists()
    (said,) = caplog.messages
    assert str(first) in said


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
