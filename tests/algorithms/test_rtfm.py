"""RTFM on one frame: quality, units and awkward input."""

import numpy as np
import pytest

from hydrotone.algorithms import rtfm
from hydrotone.tools.bench.parts import rtfm_cases as cases

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RATE = 2500
VARIANTS = ["guided", "paper", "tfm"]


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(count)


def tone(row, power, count):
    """A line whose spectrogram pixels have this power. Hann's noise bandwidth is 1.5 rows."""
    return np.sqrt(power * 6 / 256) * np.cos(2 * np.pi * row / 256 * np.arange(count))


def mean_score(method, snr_db, clicks=0, count=100):
    scores = []
    for number in range(count):
        rng = np.random.default_rng([2018, number])
        clean = cases.harmonics(rng)
        scores.append(cases.correlation(method(cases.with_noise(clean, snr_db, rng, clicks)), cases.spectrogram(clean)))
    return np.mean(scores)


def image_by(variant):
    return lambda x: rtfm.signature(x, cases.RATE, q=4, variant=variant).image


@pytest.mark.parametrize(("snr_db", "goal"), [(-10, 0.75), (-12, 0.64), (-15, 0.43)])
def test_guided_meets_its_goal_and_beats_the_wiener_gain(snr_db, goal):
    assert mean_score(image_by("guided"), snr_db) > max(goal, mean_score(cases.wiener, snr_db))


@pytest.mark.parametrize("variant", ["guided", "paper"])
def test_clicks_cost_little(variant):
    assert mean_score(image_by(variant), -10, clicks=4, count=40) > mean_score(image_by(variant), -10, count=40) - 0.05


def test_the_papers_ranking_holds():
    paper, tfm, plain = (mean_score(m, -12, count=30) for m in (image_by("paper"), image_by("tfm"), cases.spectrogram))
    assert paper > tfm > plain


def test_the_exact_ltsa_gives_the_same_picture():
    x = noise(2048) + tone(20, 30, 2048)
    fast, exact = (rtfm.signature(x, RATE, variant="paper", exact=exact).image for exact in (False, True))
    assert 0.99 < cases.correlation(fast, exact) < 1


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("count", [128, 777, 2048, 10_001])
def test_a_burst_stands_at_its_time_and_frequency(variant, count):
    t = np.arange(count) / RATE
    middle, width = 0.6 * t[-1], min(t[-1] / 6, 0.06)
    burst = 20 * np.cos(2 * np.pi * 625 * t) * np.exp(-(((t - middle) / width) ** 2))
    frame = rtfm.signature(burst + noise(count), RATE, variant=variant)
    column, row = np.unravel_index(frame.image.argmax(), frame.image.shape)
    assert frame.image.shape == (len(frame.time_s), len(frame.frequency_hz))
    assert (frame.frequency_hz[row], frame.variant) == (625, variant)
    assert frame.time_s[column] == pytest.approx(middle, abs=width / 3)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("x", [0, 0.3, np.nan, np.inf, [0.3, 0.3 + 3e-8], [1, 2, np.nan, 4]], ids=str)
def test_unusable_input_gives_an_empty_frame(variant, x):
    frame = rtfm.signature(np.resize(x, 2048), RATE, variant=variant)
    assert frame.empty
    np.testing.assert_array_equal(frame.image, np.zeros((57, 129)))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("row", [3, 32, 50.37, 128])
def test_a_pure_tone_is_one_unbroken_line(variant, row):
    image = rtfm.signature(tone(row, 1, 2048), RATE, variant=variant).image
    assert (image.argmax(axis=1) == round(row)).all()
    assert image[:, round(row)].min() > 0.5 * image.max()
    assert image[:, abs(np.arange(129) - row) > 3].max() < 0.01 * image.max()


@pytest.mark.parametrize(("gain", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e4)])
def test_gain_and_offset_change_nothing(gain, offset):
    x = noise(2048) + tone(20, 10, 2048)
    plain, scaled = rtfm.signature(x, RATE), rtfm.signature(gain * x + offset, RATE)
    np.testing.assert_allclose(scaled.image, plain.image, rtol=0.01, atol=0.01)
    np.testing.assert_allclose(np.median(scaled.noise_rms) / gain, 1, rtol=0.1)


def test_channels_are_averaged_without_the_dead_ones():
    a, b = (noise(2048, seed) + tone(20, 10, 2048) for seed in (1, 2))
    mean = (rtfm.signature(a, RATE).image + rtfm.signature(b, RATE).image) / 2
    np.testing.assert_allclose(rtfm.signature(np.c_[np.zeros(2048), a, b], RATE).image, mean)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rtfm.signature(noise(100), RATE), "at least 128"),
        (lambda: rtfm.signature(noise(500) * 1j, RATE), "real"),
        (lambda: rtfm.signature(noise(500), 0), "rate"),
        (lambda: rtfm.signature(noise(500), RATE, variant="best"), "variant"),
        (lambda: rtfm.signature(noise(500), RATE, resolution_hz=0.5), "at least 1250 samples"),
        (lambda: rtfm.signature(noise(5000), RATE, exact=True, resolution_hz=1), "leave out q and exact"),
        (lambda: rtfm.Waterfall(RATE, resolution_hz=0), "resolution_hz"),
        (lambda: rtfm.Waterfall(RATE, (2000, 3000)), "band"),
        (lambda: rtfm.Waterfall(RATE).push(np.zeros((10, 2))), "one real channel"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
