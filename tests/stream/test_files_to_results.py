"""From files on disk to detections."""

from itertools import pairwise, takewhile

import numpy as np
import pytest

from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.offline import analyze
from hydrotone.stream.settings.loading import load_settings
from hydrotone.stream.stages.pipeline import process
from tests.recordings import NOON, RATE, dated, write

TONE_HZ, TONE_DB = 123.4, -20
QUICK = {"band": (50, 250), "rtfm": False, "demon": False}


def tone(seconds, channels=1, frequency_hz=TONE_HZ):
    """In noise, and rounded to 16 bits so that a file holds it exactly."""
    time_s = np.arange(round(seconds * RATE))[:, None] / RATE
    noise = np.random.default_rng(1).normal(0, 0.01, (len(time_s), channels))
    return np.round(32768 * (10 ** (TONE_DB / 20) * np.sin(2 * np.pi * frequency_hz * time_s) + noise)) / 32768


def detections(audio, **settings):
    return analyze(audio, **QUICK, **settings).detections


def test_a_recording_cut_into_many_files_gives_the_detections_of_the_whole(tmp_path):
    audio = tone(30, 2)
    whole = detections(write(tmp_path / dated(0), audio))
    edges = [0, 4300, 9001, 13_777, 18_000, 24_950, 30_000]
    for (first, stop), named_s in zip(pairwise(edges), [0, 5, 9, 13, 19, 24], strict=True):
        write(tmp_path / "parts" / dated(named_s), audio[first:stop])
    parts = detections(tmp_path / "parts")
    assert len(whole) >= 25
    assert set(parts.track) == {1}
    for column in ("start_s", "end_s", "frequency_hz", "level_db", "snr_db", "utc"):
        np.testing.assert_allclose(parts[column], whole[column], rtol=0, atol=1e-4)


def test_calibration_gives_db_re_1_upa(tmp_path):
    # 1 Pa rms is 120 dB. Each hydrophone turns it into volts, which gain and a 5 V recorder turn into samples.
    sensitivity_db = np.array([-165, -171])
    peak = np.sqrt(2) * 1e6 * 10 ** ((sensitivity_db + 30) / 20) / 2.5
    path = write(tmp_path / "a.wav", tone(4, 2) * peak / 10 ** (TONE_DB / 20))
    table = tmp_path / "calibration.csv"
    table.write_text("channel,frequency_hz,sensitivity_db\n1,0,-175\n1,246.8,-155\n2,0,-171\n")
    for given in ({"sensitivity_db": "-165,-171"}, {"calibration": table}, {"calibration": table, "channels": "2"}):
        last = detections(path, gain_db=30, full_scale_vpp=5, **given)[-1]
        assert last.level_db_re_1upa == pytest.approx(120, abs=0.2)


def test_times_after_a_gap_are_right_also_from_a_later_start(tmp_path):
    for start_s, frequency_hz in [(0, 100), (13, 150), (300, 200)]:
        write(tmp_path / dated(start_s), tone(6, frequency_hz=frequency_hz))
    for span, expected in [({}, {100: 0, 150: 13, 200: 300}), ({"from_": "2024-06-01T12:00:10Z"}, {150: 13, 200: 300})]:
        rows = detections(tmp_path, **span)
        assert set(np.round(rows.frequency_hz)) == set(expected)
        for frequency_hz, start_s in expected.items():
            ends_s = rows.end_s[np.round(rows.frequency_hz) == frequency_hz]
            assert start_s + 0.5 <= ends_s[0] <= start_s + 2.5
            assert start_s + 5 <= ends_s[-1] <= start_s + 6.01
        np.testing.assert_allclose(rows.utc - rows.end_s, NOON.timestamp(), rtol=0, atol=1e-3)


def test_an_array_with_a_missing_file_and_a_channel_of_nan_still_gives_its_line(tmp_path):
    audio = tone(10, 4)
    audio[:, 3] = np.nan
    for channel in range(4):
        for start_s in (0, 5)[: 1 if channel == 0 else 2]:
            part = audio[start_s * RATE :, [channel]][: 5 * RATE]
            write(tmp_path / dated(start_s, prefix=f"ch{channel}_"), part, subtype="FLOAT")
    with pytest.warns(UserWarning, match="no file for ch0"):
        last = detections(tmp_path)[-1]
    assert last.end_s > 9
    assert last.frequency_hz == pytest.approx(TONE_HZ, abs=0.02)
    assert last.level_db == pytest.approx(TONE_DB, abs=0.5)


@pytest.mark.parametrize("seconds", [2, 12])
def test_looped_noise_makes_no_line_and_no_vessel(tmp_path, seconds):
    audio = np.random.default_rng(1).normal(0, 0.02, (seconds * RATE, 1))
    audio[6 * RATE : 10 * RATE] *= 4  # a squall
    settings = load_settings(QUICK | {"source": write(tmp_path / "a.wav", audio), "loop": True, "stride": 0.25})
    source = FileSource(settings)
    laps = takewhile(lambda block: block.index < 200 * RATE, source.blocks())
    source.blocks = lambda: laps
    events = [message.body.event for message in process(source, settings) if message.kind == "events"]
    assert set(events) == {"gap", "end"}
