import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotone.algorithms import sbl
from hydrotone.algorithms.sbl.covariance import SlidingCovariance
from tests.algorithms import dense_sbl as dense

RATE = 200


def tones(samples, channels, kind=float, hz=(31.3, 52.0, 77.7), noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    t = np.arange(samples)[:, None] / RATE
    y = sum(np.exp(2j * np.pi * (f * t + rng.random(channels))) for f in hz)
    y = y + noise * (rng.standard_normal(y.shape) + 1j * rng.standard_normal(y.shape))
    return y if kind is complex else y.real


def assert_close(found, truth):
    np.testing.assert_allclose(found, truth, rtol=1e-8, atol=1e-11 * np.max(np.abs(truth)))


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize(
    ("samples", "sensors"), [(50, 1), (120, 1), (50, 6), (120, 6)], ids=["single", "time", "sensors", "both"]
)
def test_estimate_follows_the_dense_equations(kind, samples, sensors):
    y = tones(samples, sensors, kind)
    fit = sbl.estimate(y, RATE, 1.0, sources=3, window=0.25, stride=0.05, iterations=25, tolerance=0)
    snapshots = np.hstack([y[at : at + 50] for at in range(0, samples - 49, 10)])
    gamma, noise, mean = dense.solve(snapshots, 200, 3, 25)
    count = 200 if kind is complex else 101
    assert fit.iterations == 25
    assert_close(fit.frequency_hz, np.arange(count))
    assert_close(fit.gamma, gamma[:count])
    assert_close(fit.noise_variance, noise)
    assert_close(fit.amplitudes(), mean[:count])


@given(size=st.integers(8, 70), extra=st.integers(0, 150), kind=st.sampled_from([float, complex]))
def test_any_window_and_grid_follow_the_dense_equations(size, extra, kind):
    y, points = tones(size, 4, kind), size + extra
    fit = sbl.estimate(y, RATE, RATE / points, sources=2, iterations=4, tolerance=0)
    assert_close(fit.gamma, dense.solve(y, points, 2, 4)[0][: len(fit.gamma)])


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_estimate_resolves_lines_inside_one_fft_bin_without_sources(scale):
    fit = sbl.estimate(scale * tones(100, 30, hz=(40, 41), noise=0.1), RATE, 0.25)
    assert sorted(fit.frequency_hz[np.argsort(fit.gamma)[-2:]]) == [40, 41]
    assert fit.gamma.sum() == pytest.approx(0.5 * scale**2, rel=0.1)
    assert fit.noise_variance == pytest.approx(0.01 * scale**2, rel=0.2)


@pytest.mark.parametrize("sources", [None, 2])
@pytest.mark.parametrize("y", [np.zeros(64), np.ones(64), np.cos(np.arange(64)), np.eye(64)[5]])
def test_noiseless_input_gives_finite_results(y, sources):
    fit = sbl.estimate(y, RATE, sources=sources)
    assert np.isfinite(fit.amplitudes()).all()
    assert (fit.gamma >= 0).all()


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (np.full(50, np.nan), {}, "NaN"),
        (np.ones((2, 2, 2)), {}, "samples by channels"),
        (np.ones(50), {"spacing": 10}, "spacing"),
        (np.ones(50), {"sources": 25}, "sources"),
        (np.ones(50), {"window": 1}, "shorter"),
        (np.ones(100_000), {}, "8192"),
    ],
)
def test_bad_input_is_named(y, options, cause):
    with pytest.raises(ValueError, match=cause):
        sbl.estimate(y, RATE, **options)


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize(("stride", "integration"), [(0.05, 0.2), (0.05, 0), (0.25, 0.5), (0.035, 0.14)])
def test_sliding_follows_the_dense_equations(kind, stride, integration):
    y, hop = tones(260, 3, kind), round(stride * RATE)
    fits = sbl.Sliding(RATE, 3, 0.25, stride, integration, spacing=1.0, iterations=2).push(y)
    assert len(fits) == (260 - 50) // hop + 1
    a, carried = dense.dictionary(50, 200), 0
    for fit in fits:
        starts = range(round(fit.start_s * RATE), round(fit.end_s * RATE) - 49, hop)
        snapshots = np.hstack([y[at : at + 50] for at in starts])
        energy = np.sum(np.abs(snapshots) ** 2) / snapshots.shape[1]
        noise = dense.whole_circle(fit.noise_variance, 200)
        gamma = np.maximum(carried * energy, 0.05 * noise / 200)
        for _ in range(fit.iterations):
            before, gamma = gamma, dense.update(a, snapshots, gamma, noise)
        carried = gamma * (gamma / before) ** (2 - fit.iterations) / energy
        assert_close(dense.whole_circle(fit.gamma, 200), gamma)
        taper = np.sin(np.pi * (np.arange(50) + 0.5) / 50) ** 2
        padded = np.abs(np.fft.fft(snapshots.T * taper, 200)) ** 2
        assert_close(dense.whole_circle(fit.periodogram, 200), padded.mean(axis=0) / (taper @ taper))
    assert fits[-1].end_s - fits[-1].start_s == pytest.approx(0.25 + integration)


@pytest.mark.parametrize("channels", [1, 16])
def test_sliding_saves_iterations_until_a_line_appears_and_finds_it_as_soon_as_with_all(channels):
    y = tones(1200, channels, hz=(31.3,), noise=1)
    y[800:] += tones(400, channels, hz=(60.0,), noise=0, seed=1)
    fits = sbl.Sliding(RATE, channels, integration=1.0, spacing=0.5).push(y)
    assert np.mean([fit.iterations for fit in fits if 2 < fit.end_s < 4]) < 2

    a, gamma, dense_heard = dense.dictionary(100, 400), 0, []
    fits = [fit for fit in fits if 3.7 < fit.end_s < 5.2]
    for fit in fits:
        starts = range(round(fit.start_s * RATE), round(fit.end_s * RATE) - 99, 10)
        snapshots, noise = np.hstack([y[at : at + 100] for at in starts]), dense.whole_circle(fit.noise_variance, 400)
        gamma = np.maximum(gamma, 0.05 * noise / 400)
        for _ in range(3):
            gamma = dense.update(a, snapshots, gamma, noise)
        dense_heard.append(gamma[118:123].sum() > 0.05)
    heard = [fit.gamma[118:123].sum() > 0.05 for fit in fits]
    assert heard.index(True) <= dense_heard.index(True) + 1


@pytest.mark.parametrize("kind", [float, complex])
def test_lines_far_over_the_noise_follow_the_dense_equations(kind):
    y = tones(150, 8, kind, noise=3e-3)
    fit = sbl.estimate(y, RATE, 0.5, sources=3, iterations=10, tolerance=0)
    gamma = dense.solve(y, 400, 3, 10)[0][: len(fit.gamma)]
    np.testing.assert_allclose(fit.gamma, gamma, rtol=1e-3, atol=1e-9 * gamma.max())


@given(size=st.integers(4, 40), hop=st.integers(1, 40), depth=st.integers(1, 5), kind=st.sampled_from([float, complex]))
def test_any_window_stride_and_depth_slide_to_the_plain_covariance(size, hop, depth, kind):
    hop = min(hop, size)
    y = tones(size + 50 * hop, 3, kind)
    windows = [y[at : at + size] for at in range(0, 50 * hop, hop)]
    sliding = SlidingCovariance(windows[0], hop, depth)
    for count, window in enumerate(windows[1:], 2):
        sliding.push(window)
        snapshots = np.hstack(windows[:count][-depth:])
        assert_close(np.tril(sliding.matrix), np.tril(snapshots @ snapshots.conj().T))


@given(cuts=st.lists(st.integers(0, 400), max_size=8))
def test_sliding_ignores_how_blocks_are_split(cuts):
    y = tones(400, 2)
    solver = sbl.Sliding(RATE, 2)
    split = [fit.gamma for block in np.split(y, sorted(cuts)) for fit in solver.push(block)]
    np.testing.assert_array_equal(split, [fit.gamma for fit in sbl.Sliding(RATE, 2).push(y)])


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e30, 0.0])
def test_sliding_forgets_a_fault(fault):
    y = tones(2400, 2)
    clean = sbl.Sliding(RATE, 2, integration=0.5).push(y)[-1]
    y[300:600] = fault
    fits = sbl.Sliding(RATE, 2, integration=0.5).push(y)
    assert all(np.isfinite(fit.gamma).all() for fit in fits)
    np.testing.assert_allclose(fits[-1].periodogram, clean.periodogram, rtol=1e-8)
    np.testing.assert_allclose(fits[-1].gamma, clean.gamma, atol=0.02 * clean.gamma.max())


def test_sliding_finds_the_floor_of_coloured_noise_under_lines():
    rng = np.random.default_rng(3)
    white = rng.standard_normal((4001, 16))
    y = white[1:] + 0.8 * white[:-1] + 3 * tones(4000, 16, noise=0)
    fit = sbl.Sliding(1000, 16).push(y)[-1]
    truth = np.abs(1 + 0.8 * np.exp(2j * np.pi * fit.frequency_hz / 1000)) ** 2
    assert np.percentile(np.abs(10 * np.log10(fit.noise_variance / truth)), 90) < 0.7
    assert abs(fit.frequency_hz[fit.gamma > 0.1, None] - [156.5, 260, 388.5]).min(axis=1).max() <= 0.5
    assert fit.gamma.sum() == pytest.approx(3 * 9 / 4, rel=0.05)


def test_crowded_peaks_on_a_fine_grid_leave_no_noise_that_is_not_there():
    y = 0.1 * np.sin(2 * np.pi * 100.3 * np.arange(200) / 1000)
    assert sbl.estimate(y, 1000, 0.05, 40).noise_variance < 1e-6 * y.var()


def test_sources_must_be_whole_but_may_be_a_float():
    y = np.random.default_rng(0).standard_normal(64)
    np.testing.assert_array_equal(sbl.estimate(y, 64, sources=2.0).gamma, sbl.estimate(y, 64, sources=2).gamma)
    with pytest.raises(ValueError, match="whole"):
        sbl.estimate(y, 64, sources=2.5)
