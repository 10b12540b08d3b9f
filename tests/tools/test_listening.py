"""Clips of a stored run, against the lines that were put in its recordings."""

import io
import shutil

import numpy as np
import pytest
import soundfile

from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.tools.display.questions import Listening, Question
from hydrotone.tools.display.sound import clips
from tests.analysed import RATE, tones, write
from tests.display import desk_of

QUICK = {"rtfm": False, "demon": False, "band": (10, 200)}


def clip(desk, **fields):
    opened = desk.answer(Question())
    order = Listening(stream=opened["stream"], run=opened["run"], **{"start_s": 0, "end_s": opened["last_s"]} | fields)
    return soundfile.read(io.BytesIO(desk.listener(order).clip(order)))


def levels_db(samples, rate, frequencies_hz):
    phases = 2 * np.pi * np.outer(frequencies_hz, np.arange(len(samples)) / rate)
    return 20 * np.log10(np.abs(np.exp(1j * phases) @ (samples * np.hanning(len(samples)))) * 4 / len(samples))


@pytest.fixture
def folder(tmp_path):
    """Two files of 8 s, an hour apart. The second has other lines, and so has the second channel."""
    for name, lines_hz in ("20240601_000000.wav", (61.3, 143.7)), ("20240601_010000.wav", (80.0,)):
        write(tmp_path / "in" / name, np.column_stack([tones(8, lines_hz), tones(8, (110.0,))]))
    analyze(tmp_path / "in", out=tmp_path / "out", record_audio=True, **QUICK)
    return tmp_path


def test_a_clip_has_the_chosen_span_channel_band_and_speed(folder):
    desk = desk_of(folder / "out")
    samples, rate = clip(desk, start_s=1, end_s=7, band={"low": 50, "high": 70}, speed=8)
    assert len(samples) / rate == pytest.approx(6 / 8, abs=1e-3)
    kept_db, *others_db = levels_db(samples, rate, 8 * np.array([61.3, 143.7, 110]))
    assert kept_db > -4
    assert max(others_db) < -70
    second_db, first_db = levels_db(*clip(desk, start_s=3601, channel=2), [110, 80])
    assert second_db > first_db + 30


def test_a_clip_is_the_recording_itself_without_clicks_or_gaps(folder):
    samples, rate = clip(desk_of(folder / "out"), start_s=0, band={"low": 20, "high": 220})
    assert len(samples) / rate == pytest.approx(16, abs=0.01)
    true = np.concatenate([tones(8), tones(8, (80.0,))])
    assert np.corrcoef(samples[:: rate // RATE][: len(true)], true)[0, 1] > 0.99


def test_audio_is_found_in_moved_recordings_or_the_recorded_band_and_else_named(folder):
    (folder / "in").rename(folder / "moved")
    assert levels_db(*clip(desk_of(folder / "out"), start_s=3601), [80])[0] > -8
    shutil.rmtree(folder / "out" / "audio")
    with pytest.raises(UserError, match=r"000000\.wav is not there.*--recordings"):
        clip(desk_of(folder / "out"))
    assert levels_db(*clip(desk_of(folder / "out", recordings=folder / "moved"), end_s=8), [61.3])[0] > -12


def test_a_file_that_is_no_recording_of_the_run_is_never_played(folder):
    shutil.rmtree(folder / "out" / "audio")
    write(folder / "in" / "20240601_003000.wav", tones(8))
    with pytest.raises(UserError, match="no audio"):
        clip(desk_of(folder / "out"), start_s=1700, end_s=1900)
    write(folder / "in" / "20240601_000000.wav", tones(9))
    with pytest.raises(UserError, match="has changed"):
        clip(desk_of(folder / "out"))


def test_recorded_audio_without_utc_is_placed_and_an_offset_makes_no_thump(tmp_path):
    audio = np.concatenate([tones(4, (61.3,)), tones(4, (143.7,))]) / 100 + 0.5
    analyze(write(tmp_path / "a.wav", audio), out=tmp_path / "out", record_audio=True, **QUICK)
    assert levels_db(*clip(desk_of(tmp_path / "out"), end_s=4), [61.3])[0] > -8
    (tmp_path / "a.wav").unlink()
    later_db, earlier_db = levels_db(*clip(desk_of(tmp_path / "out"), start_s=4.2), [143.7, 61.3])
    assert later_db > earlier_db + 25


def test_a_clip_that_would_be_too_long_is_refused(folder, monkeypatch):
    monkeypatch.setattr(clips, "MAX_SAVED_S", 10)
    with pytest.raises(UserError, match="play faster"):
        clip(desk_of(folder / "out"))
    assert len(clip(desk_of(folder / "out"), speed=2)[0]) == pytest.approx(8 * 48_000, abs=100)


def test_a_beam_on_files_side_by_side_favours_its_own_direction(tmp_path):
    east_m, time_s = 4.0 * np.arange(8), np.arange(6 * RATE) / RATE
    (tmp_path / "array.csv").write_text("x,y,z\n" + "".join(f"{x},0,0\n" for x in east_m))
    for channel, x in enumerate(east_m, 1):
        waves = (
            np.sin(2 * np.pi * hz * (time_s + x * np.sin(np.radians(deg)) / 1500))
            for hz, deg in ((140, 40), (160, 320))
        )
        write(
            tmp_path / "in" / f"a_ch{channel}.wav",
            0.1 * sum(waves) + np.random.default_rng(channel).normal(0, 0.05, len(time_s)),
        )
    analyze(tmp_path / "in", out=tmp_path / "out", array=tmp_path / "array.csv", **QUICK)
    for bearing_deg, lines_hz in (40, [140, 160]), (320, [160, 140]):
        own_db, other_db = levels_db(*clip(desk_of(tmp_path / "out"), bearing_deg=bearing_deg), lines_hz)
        assert own_db > other_db + 12
    samples, rate = clip(desk_of(tmp_path / "out"), bearing_deg=40, path=[(1, 40), (3, 40), (5, 320)])
    for part, lines_hz in (samples[: 2 * rate], [140, 160]), (samples[-2 * rate :], [160, 140]):
        own_db, other_db = levels_db(part, rate, lines_hz)
        assert own_db > other_db + 12
