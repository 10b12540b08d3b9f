"""Whether two directions hold one sound.

A line array hears a near ship's steep paths on other bearings. Each is the ship's own noise again, late and shifted
in frequency, so it matches the first at some lag and shift. Another ship's noise matches at none.
"""

import math

import numpy as np
from scipy.fft import fft

from hydrotone.algorithms.arrays import IntArray, RealArray
from hydrotone.algorithms.beams.field import Field

DOPPLER_SHARE = 0.003  # of a frequency: between a level path and one 60 degrees up, at 18 knots
_BLOCKS = 7
_MOST_SHIFT = 96  # points
_ALIKE = 0.18  # a squared correlation. Chance gives 0.11 in a block's 80 cells, at the best of all lags and shifts


def is_echo(field: Field, blocks: IntArray, slowness: RealArray, louder: RealArray) -> bool:
    """Judged in a few of these blocks of the modes, in which the two beams must be clear of each other."""
    modes, likeness = field.modes, []
    for block in blocks[:: math.ceil(len(blocks) / _BLOCKS)]:
        centre = int(modes.centres[block])
        hz = field.hz([centre])
        reach = min(math.ceil(DOPPLER_SHARE * abs(float(hz[0])) / field.long.step_hz), _MOST_SHIFT)
        cells = field.spectra.take(centre + np.arange(-modes.hop - reach, modes.hop + reach), axis=1, mode="clip")
        beams = np.vstack([field.weights(hz, each) for each in (slowness, louder)]).conj() @ cells
        own, other = beams / (abs(beams) + 1e-20)  # phases alone, so that no line rules
        shifted = np.lib.stride_tricks.sliding_window_view(other, 2 * modes.hop)
        lags = fft(shifted * own[reach : reach + 2 * modes.hop].conj(), 4 * modes.hop)
        likeness.append(abs(lags).max() / (2 * modes.hop))
    return bool(np.median(likeness) ** 2 > _ALIKE)
