import numpy as np
import pytest

from hydrotone.tools.bench import recovery, resolution
from hydrotone.tools.bench.parts import estimators


def test_the_noise_is_as_strong_as_the_snr_says():
    y = estimators.noisy_tones(np.random.default_rng(0), np.array([100.0, 200.0]), np.ones(2), -10, same_phases=True)
    assert y.var(axis=1, ddof=1).mean() == pytest.approx(20, rel=0.05)


def test_a_tone_is_recovered_within_half_a_bin():
    assert recovery.recovered(np.array([100, 200, 300, 400]), np.array([97.6, 202.6, 300, 301])) == 0.5


def test_one_estimate_between_two_tones_does_not_resolve_them():
    assert not resolution.is_resolved(np.array([100, 101]), np.array([100.5, 300]))
    assert resolution.is_resolved(np.array([100, 101]), np.array([100.2, 101.2]))


def test_a_lucky_narrow_gap_does_not_count():
    assert resolution.narrowest_hz({4: 1.0, 2: 0.9, 1: 0.3, 0.5: 0.9}) == 2
    assert np.isnan(resolution.narrowest_hz({4: 0.5, 2: 0.9}))


def test_the_bound_is_the_inverse_of_the_fisher_information():
    t, variance = np.arange(1000) / 500, 3.0  # a real sine of amplitude 1, at 500 Hz for 2 s
    slopes = np.array([2 * np.pi * t, np.ones(1000)]) * np.sin(2 * np.pi * 123.4 * t)
    expected = np.sqrt(np.linalg.inv(4 * slopes @ slopes.T / variance)[0, 0])
    assert resolution.bound_hz(0.5 / (variance / 250), 2, 4) == pytest.approx(expected, rel=0.01)


def test_the_recovery_benchmark_finds_nearly_all_tones_at_0_db(tmp_path):
    _, same_phases, *_ = recovery.run(tmp_path, quick=True)
    assert min(same_phases.rows[-1][1:]) >= 0.7
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_the_resolution_benchmark_shows_sbl_ahead_of_the_fft(tmp_path):
    tables = resolution.run(tmp_path, quick=True)
    paper, mono, *_ = (dict(zip(table.header, table.rows[0], strict=True)) for table in tables)
    assert paper["SBL, gamma"] < paper["Padded FFT"]
    assert mono["--detector sbl"] < mono["--detector fft"]
    assert len(list(tmp_path.glob("*.png"))) == 3
