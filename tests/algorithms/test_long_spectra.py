"""The ring of long spectra, and the noise under them."""

import numpy as np
import pytest

from hydrotone.algorithms.detect.noise import COARSE, floor_under
from hydrotone.algorithms.detect.profiles import summit
from hydrotone.algorithms.detect.spectra import Spectra


@pytest.mark.parametrize("points", [300, 2048, 5001])
@pytest.mark.parametrize(("cell", "reach"), [(1, 24), (2, 12), (3, 8), (4, 6), (8, 5), (13, 5)])
def test_the_floor_is_the_lower_quartile_of_the_cells_nearby(points, cell, reach):
    power = np.random.default_rng(cell).exponential(size=points).astype(np.float32)
    padded = np.pad(power, reach * cell, "reflect")
    nearby = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach * cell + 1)[::COARSE, ::cell]
    floor = floor_under(power, np.array([1e12]), cell)  # so many looks that the quartile needs no correction
    assert floor == pytest.approx(np.sort(nearby)[:, reach // 2], rel=1e-5)


@pytest.mark.parametrize("every", [1, 2])
def test_a_ring_that_skips_spectra_follows_the_same_slope(every):
    spectra = Spectra(512, 16, 0.0, 1 / 16, 8.0, 1.0, every)
    for step in range(0, 41, every):
        power = np.ones(512, np.float32)
        power[200 + step] = 9
        spectra.keep(power)
    place, height = summit(spectra.ring, 240, 1.0, 16)
    assert (place, height) == (240, pytest.approx(8, abs=0.2))
    assert spectra.mean(9)[228:241].sum() == pytest.approx(13 + 8)
