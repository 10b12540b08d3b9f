import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from hydrotone.algorithms import rtfm
from hydrotone.stream.core.errors import UserError
from hydrotone.tools.bench import rtfm as rtfm_quality
from hydrotone.tools.bench import rtfm_lines, rtfm_speed
from hydrotone.tools.bench.parts import rtfm_baseline, rtfm_cases


def test_quality_tables_and_picture_with_a_recording(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "ship.wav", 0.1 * np.cos(0.2 * np.arange(12_000)), 4000)
    monkeypatch.setenv("HYDROTONE_BENCH_SHIPS", str(tmp_path))
    _, recorded = rtfm_quality.run(tmp_path, quick=True)
    assert all(row[-1] > 0.9 > row[1] for row in recorded.rows)
    assert (tmp_path / "rtfm.png").read_bytes().startswith(b"\x89PNG")


def test_the_waterfall_is_ahead_of_a_wiener_gain_on_a_recorded_comb(tmp_path, monkeypatch):
    turns = 2 * np.pi * np.arange(48_000) / 4000
    ship = sum(np.cos(8.3 * k * turns + k**2) for k in range(5, 20)) + np.random.default_rng(0).normal(0, 1, 48_000)
    soundfile.write(tmp_path / "ship.flac", ship / 100, 4000)
    monkeypatch.setenv("HYDROTONE_BENCH_SHIPS", str(tmp_path))
    _, lines, _ = rtfm_lines.run(tmp_path, quick=True)
    *_, plain, wiener, waterfall = lines.rows[1]
    assert plain < wiener < waterfall
    assert (tmp_path / "rtfm_lines.png").exists()


def test_a_wiener_gain_is_ahead_on_the_whole_spectrogram_of_a_rumble(tmp_path, monkeypatch):
    rumble = lfilter([1], [1, -0.95], np.random.default_rng(0).standard_normal(20_000))
    soundfile.write(tmp_path / "ship.wav", rumble / 100, 2500)
    monkeypatch.setenv("HYDROTONE_BENCH_SHIPS", str(tmp_path))
    *_, whole = rtfm_lines.run(tmp_path, quick=True)
    *_, plain, wiener, waterfall = whole.rows[1]
    assert waterfall < plain < wiener


def test_a_folder_without_recordings_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTONE_BENCH_SHIPS", str(tmp_path))
    with pytest.raises(UserError, match="no WAV or FLAC file"):
        rtfm_cases.recordings(1000)


def test_speed_benchmark_reports_the_agreement(tmp_path, monkeypatch):
    monkeypatch.delenv("HYDROTONE_BENCH_SHIPS", raising=False)
    _, agreement, _ = rtfm_speed.run(tmp_path, quick=True)
    assert [float(row[3]) > 0.99 for row in agreement.rows] == [True, True]


def test_the_baseline_solves_the_same_problem():
    rng = np.random.default_rng(0)
    x = rtfm_cases.with_noise(rtfm_cases.harmonics(rng), -5, rng)
    high = rtfm.Rssd(rtfm.Tqwt(2048, 4), rtfm.Tqwt(2048, 1, levels=3)).split(x, iterations=100).high
    assert np.linalg.norm(rtfm_baseline.high_resonance(x) - high) < 0.05 * np.linalg.norm(high)
