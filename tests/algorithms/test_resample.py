from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotone.algorithms.resample.bands import LowPass, SubBands, Wave
from hydrotone.algorithms.resample.fir import Resampler
from hydrotone.algorithms.resample.layout import Layout

CASES = [
    (400, (0, 200)),
    (1500, (0, 750)),
    (3276.8, (40, 420)),
    (24414.0625, (0, 500)),
    (44100, (0, 1000)),
    (47999.73, (1000, 1200)),
    (48000, (1000, 5000)),
    (384000, (0, 500)),
    (384000, (150000, 150300)),
]


def sines(rate, frequency_hz, seconds=1.0):
    """One column for each frequency."""
    return np.cos(2 * np.pi * np.outer(np.arange(round(rate * seconds)) / rate, frequency_hz) + 1)


def sub_bands(rate, band, audio):
    layout = Layout.plan(band, 0.5, 0.05, None)
    low = LowPass(rate, audio.shape[1], layout.top_hz, 0)
    return layout, SubBands(low.chain, layout, layout.centres_hz).push(low.chain.push(audio, True), True)


@pytest.mark.parametrize(("rate", "band"), CASES)
def test_sub_bands_are_flat_on_time_and_free_of_aliases(rate, band):
    rng = np.random.default_rng(0)
    near = rng.uniform(max(band[0] - 3000, 0), min(band[1] + 3000, rate / 2), 16)
    hz = np.array([band[0] + 1, band[1] - 1, *rng.uniform(*band, 6), *near, *rng.uniform(0, rate / 2, 8)])
    layout, outputs = sub_bands(rate, band, sines(rate, hz))
    t = np.arange(64, 256) / 320
    for centre, samples in zip(layout.centres_hz, outputs, strict=True):
        assert len(samples) >= 320
        for f, column in zip(hz, samples[64:256].T, strict=True):
            # Each image of the sine must come through whole, or not at all, unless it lies in the guard band.
            images = [(f - centre, 1), (-f - centre, -1), (rate - f - centre, -1), (f - rate - centre, 1)]
            basis = np.exp([1j * (2 * np.pi * offset * t + phase) for offset, phase in images]).T
            offsets = np.abs([offset for offset, _ in images])
            left = column - 0.5 * basis[:, offsets <= 131].sum(axis=1)
            guard = basis[:, (offsets > 131) & (offsets < 189)]
            left -= guard @ np.linalg.lstsq(guard, left)[0]
            spectrum = np.abs(np.fft.fft(left * np.hanning(192), 1920)) / 96
            inside = np.abs(np.fft.fftfreq(1920, 1 / 320)) <= 127
            assert spectrum[inside].max() < 0.5 * (1e-4 if (offsets <= 131).any() else 1e-5)


@pytest.mark.parametrize(("rate", "band"), CASES[:7])
def test_the_wave_holds_the_band_at_its_offset(rate, band):
    hz = np.linspace(band[0] + 1, min(band[1], rate - 1.5 * band[1]), 5)  # higher, an image shows above the band
    low = LowPass(rate, 5, band[1] + 100, 0)
    wave = Wave(low.chain, 5, band, 0.05)
    samples = wave.push(low.chain.push(sines(rate, hz), True), True)
    truth = sines(float(wave.rate), hz - wave.offset_hz)
    inner = slice(len(truth) // 4, -len(truth) // 4)
    np.testing.assert_allclose(samples[: len(truth)][inner], truth[inner], atol=1e-4)


@given(
    cuts=st.lists(st.integers(0, 3000), max_size=8),
    columns=st.sampled_from([1, 13]),
    shift_hz=st.sampled_from([0, 333.3]),
    start=st.sampled_from([0, 10**12 + 1]),
)
def test_any_split_gives_the_same_samples(cuts, columns, shift_hz, start):
    audio = np.random.default_rng(1).standard_normal((3000, columns))

    def run(blocks):
        stage = Resampler(3276.8, 320, 130, 190, columns, shift_hz, start)
        return np.concatenate([*map(stage.push, blocks), stage.finish()])

    np.testing.assert_array_equal(run(np.split(audio, sorted(cuts))), run([audio]))


def test_output_is_steady():
    stage = Resampler(44100, Fraction(320), 130, 190, 1)
    counts = [len(stage.push(np.zeros((2205, 1)))) for _ in range(20)]
    assert set(counts[2:]) == {16}
    assert sum(counts) + len(stage.finish()) == 320


def test_an_offset_is_removed_from_the_first_sample_on():
    assert np.abs(LowPass(48000, 1, 500, 0).push(np.full((48000, 1), 0.3), True)).max() < 1e-6
