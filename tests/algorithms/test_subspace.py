import numpy as np
import pytest

from hydrotone.algorithms.subspace import esprit, root_music

pytestmark = pytest.mark.parametrize("method", [esprit, root_music])


def tones(frequencies_hz, real, noise, measurements=1, samples=100):
    rng = np.random.default_rng(0)
    waves = np.exp(2j * np.pi * np.outer(np.arange(samples) / 1000, frequencies_hz))
    y = waves @ np.exp(2j * np.pi * rng.random((len(frequencies_hz), measurements)))
    y += noise * (rng.standard_normal(y.shape) + 1j * rng.standard_normal(y.shape))
    return y.real if real else y


@pytest.mark.parametrize(("real", "truth"), [(True, [31.7, 250, 480.2]), (False, [31.7, 250, 880.2])])
def test_clean_tones_are_exact(method, real, truth):
    assert method(tones(truth, real, 0)[:, 0], 1000, 3) == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("real", [True, False])
def test_tones_a_third_of_a_bin_apart_are_resolved_in_noise(method, real):
    truth = [200, 203.3]
    assert method(tones(truth, real, 0.1, measurements=10), 1000, 2) == pytest.approx(truth, abs=0.2)


def test_integer_samples_do_not_overflow(method):
    y = (30000 * tones([123.4], True, 0)).astype(np.int16)
    assert method(y, 1000, 1) == pytest.approx([123.4], abs=1e-3)


@pytest.mark.parametrize("real", [True, False])
def test_noise_alone_still_gives_the_count_asked_for(method, real):
    assert len(method(tones([], real, 1), 1000, 7)) == 7


@pytest.mark.parametrize(
    ("y", "sources", "cause"),
    [(np.ones(20), 8, "8 tones in 20"), (np.ones(20), 0, "0 tones"), (np.full(20, np.nan), 1, "finite")],
)
def test_impossible_requests_are_refused(method, y, sources, cause):
    with pytest.raises(ValueError, match=cause):
        method(y, 1000, sources)
