"""Each part of RTFM against a plain form of its equations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, signal

from hydrotone.algorithms import rtfm


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def filter_bank_tqwt(x, q, r, levels):
    """Eq. 6-9, one two-channel bank after another, bin by bin."""

    def theta(w):
        return 0.5 * (1 + np.cos(w)) * np.sqrt(2 - np.cos(w))

    beta = 2 / (q + 1)
    alpha = 1 - beta / r
    spectrum, bands = np.fft.rfft(x, norm="ortho"), []
    for j in range(1, levels + 1):
        top = len(spectrum) - 1
        stop, start = round(alpha**j * len(x) / 2), top - round(beta * alpha ** (j - 1) * len(x) / 2)
        phase = [np.pi * min(max((k - start) / (stop - start), 0), 1) for k in range(top + 1)]
        bands.append([spectrum[k] * theta(np.pi - phase[k]) for k in range(start, top + 1)])
        spectrum = [spectrum[k] * theta(phase[k]) for k in range(stop + 1)]
    return [np.fft.irfft(band, norm="ortho") for band in [*bands, spectrum]]


def wavelets(transform):
    """The synthesis matrix: a column for each coefficient."""
    return np.array([np.concatenate(transform.analyze(impulse)) for impulse in np.eye(transform.length)])


def dense_ltsa(points, k):
    alignment = np.zeros((len(points), len(points)))
    for point in points:
        near = np.argsort(np.linalg.norm(points - point, axis=1))[:k]
        centring = np.eye(k) - 1 / k
        patch = points[near].T @ centring
        theta = np.linalg.svd(patch)[0][:, :2].T @ patch
        error = centring @ (np.eye(k) - np.linalg.pinv(theta) @ theta)
        alignment[np.ix_(near, near)] += error @ error.T
    return linalg.eigh(alignment, subset_by_index=(1, 2))[1]


def pixels(x, window=256):
    return rtfm.magnitudes(rtfm.embed(x, 9), window, window // 8).reshape(9, -1).T


@pytest.mark.parametrize(("q", "levels"), [(1, 3), (4, 32), (8, 28)])
def test_tqwt_is_the_papers_filter_bank(q, levels):
    x = noise(2048)
    for got, wanted in zip(rtfm.Tqwt(2048, q, 3, levels).analyze(x), filter_bank_tqwt(x, q, 3, levels), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-12)


def test_tqwt_has_the_papers_number_of_levels():
    assert len(rtfm.Tqwt(2048, q=4).bands) == 32 + 1


@given(st.integers(100, 700), st.floats(1, 16), st.floats(1.1, 8), st.booleans())
def test_tqwt_keeps_energy_and_reconstructs(half_length, q, redundancy, padded):
    x, transform = noise(2 * half_length), rtfm.Tqwt(2 * half_length, q, redundancy, padded=padded)
    coefficients = transform.analyze(x)
    assert sum(c @ c for c in coefficients) == pytest.approx(x @ x)
    np.testing.assert_allclose(transform.synthesize(coefficients), x, atol=1e-12)


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("guided", [False, True])
def test_rssd_reaches_the_minimum_that_dense_descent_finds(guided, padded):
    n = 96
    high, low = rtfm.Tqwt(n, 3, padded=padded), rtfm.Tqwt(n, 1, levels=2, padded=padded)
    x = noise(n) + 3 * np.cos(2 * np.pi * 20 / n * np.arange(n)) + 15 * (np.arange(n) == 40)
    snr = 30 * np.exp(-((np.arange(n // 2 + 1) - 20) ** 2) / 8) if guided else None
    h, lo = wavelets(high), wavelets(low)
    penalties = np.r_[(0.7 if guided else 4) * np.linalg.norm(h, axis=0), 4 * np.linalg.norm(lo, axis=0)]
    ridge = np.r_[np.full(h.shape[1], float(guided)), np.zeros(lo.shape[1])]
    if guided:
        h = linalg.circulant(np.fft.irfft(np.sqrt(2 * snr))) @ h
    both = np.hstack([h, lo])
    step = 0.5 / (np.linalg.norm(both, 2) ** 2 + 1)
    w = ahead = np.zeros(both.shape[1])
    for i in range(4000):  # FISTA
        moved = ahead - 2 * step * (both.T @ (both @ ahead - x) + ridge * ahead)
        w, last = np.sign(moved) * np.maximum(abs(moved) - step * penalties, 0), w
        ahead = w + i / (i + 3) * (w - last)

    parts = rtfm.Rssd(high, low).split(5 * x, noise=5, snr=snr, iterations=3000)
    np.testing.assert_allclose(parts.high / 5, h @ w[: h.shape[1]], atol=0.02)
    np.testing.assert_allclose(parts.residual / 5, x - both @ w, atol=0.02)


@pytest.mark.parametrize("scale", [1, 100])
def test_rssd_parts_a_tone_from_a_click_in_its_default_iterations(scale):
    tone, click = 5 * scale * np.cos(np.pi / 8 * np.arange(2048)), 60.0 * scale * (np.arange(2048) == 700)
    parts = rtfm.Rssd(rtfm.Tqwt(2048, 4), rtfm.Tqwt(2048, 1, levels=3)).split(tone + click + noise(2048))
    assert np.linalg.norm(parts.high - tone) < 0.2 * np.linalg.norm(tone)
    assert parts.low[700] > 0.7 * click[700]


def test_embedding_and_spectrograms():
    assert rtfm.embed(np.arange(7), 3, delay=2).tolist() == [[0, 1, 2], [2, 3, 4], [4, 5, 6]]
    x = noise(500)
    density = signal.spectrogram(x, 1, "hann", 64, 56, detrend=False, return_onesided=False)[2]
    np.testing.assert_allclose(rtfm.magnitudes(x, 64, 8) ** 2, density[:33].T)


def test_cao_ratios_follow_the_equation_and_skip_twins():
    x, delay = noise(150), 2
    x[100:102] = x[20:22]

    def growth(m):
        rows = np.array([x[i : i + m * delay + 1 : delay] for i in range(len(x) - m * delay)])
        gaps = abs(rows[:, None] - rows)
        before = gaps[..., :m].max(axis=2)
        nearest = np.where(before > 0, before, np.inf).argmin(axis=1)
        return np.mean([gaps[i, j].max() / before[i, j] for i, j in enumerate(nearest)])

    np.testing.assert_allclose(rtfm.cao_ratios(x, 4, delay), [growth(m + 1) / growth(m) for m in range(1, 5)])


def test_cao_finds_the_two_dimensions_of_the_henon_map():
    x = [0.1, 0.1]
    for _ in range(1500):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    assert rtfm.cao_dimension(np.array(x[100:]), most=8) == 2


def test_exact_ltsa_is_the_dense_one():
    points = pixels(noise(200), window=32)
    overlaps = abs(np.sum(rtfm.exact_ltsa(points) * dense_ltsa(points, 20), axis=0))
    np.testing.assert_allclose(overlaps, 1, atol=1e-6)


def test_exact_ltsa_unrolls_a_sheet():
    angle, height = np.random.default_rng(1).uniform(0, 5, (2, 600))
    coordinates = rtfm.exact_ltsa(np.c_[np.cos(angle), np.sin(angle), height], neighbours=12)
    for truth in (angle - angle.mean(), height - height.mean()):
        assert np.linalg.norm(truth @ coordinates) > 0.995 * np.linalg.norm(truth)


@pytest.mark.parametrize("pole", [0, 0.9])  # red noise puts stray pixels far off the curve, in the row at 0 Hz
def test_fast_ltsa_follows_the_exact_one(pole):
    points = pixels(signal.lfilter([1], [1, -pole], noise(2048, seed=2)))
    fast, exact = rtfm.fast_ltsa(points), rtfm.exact_ltsa(points)
    np.testing.assert_allclose(fast.T @ fast, np.eye(2), atol=1e-6)
    assert abs(np.sum(fast * exact, axis=0)).min() > 0.98


def test_fast_ltsa_of_identical_points_is_zero():
    assert not rtfm.fast_ltsa(np.ones((100, 9))).any()


def orthonormal(*columns):
    return np.linalg.qr(np.c_[np.ones(len(columns[0])), *columns])[0][:, 1:]


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_synthetic_signature_of_a_vee_is_a_soft_threshold(signs):
    level = np.linspace(0, 10, 101)
    got = rtfm.synthetic_signature(orthonormal(level, abs(level - 4)) * signs, level)
    np.testing.assert_allclose(got, np.maximum(level - 4, 0) * 10 / 6, atol=1e-9)


def test_synthetic_signature_keeps_the_levels_when_there_is_no_horseshoe():
    level = np.linspace(0, 10, 1000)
    island, slope = np.arange(1000) // 20 == 30, (-1) ** np.arange(1000)
    for coordinates in (orthonormal(island, level), orthonormal(level, slope), np.zeros((1000, 2))):
        np.testing.assert_array_equal(rtfm.synthetic_signature(coordinates, level), level)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rtfm.Tqwt(255, 4), "even length"),
        (lambda: rtfm.Tqwt(256, 0.5), "at least 1"),
        (lambda: rtfm.Tqwt(256, 4, levels=99), "levels"),
        (lambda: rtfm.Rssd(rtfm.Tqwt(256, 4), rtfm.Tqwt(128, 1)), "one length"),
        (lambda: rtfm.Rssd(rtfm.Tqwt(64, 2), rtfm.Tqwt(64, 1)).split(noise(64), snr=np.ones(5)), "33 values"),
        (lambda: rtfm.embed(noise(5), 9), "cannot embed"),
        (lambda: rtfm.cao_dimension(np.ones(100)), "constant"),
        (lambda: rtfm.exact_ltsa(noise(10, 9)), "neighbours"),
        (lambda: rtfm.fast_ltsa(noise(10, 9)), "neighbours"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
