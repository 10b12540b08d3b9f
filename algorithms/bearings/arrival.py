"""Where a beam hears a line from, as far as that tells one source from another."""

from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.arrays import RealArray

_APART_RAD = 2.2  # rms difference of phase across the array: a little past a beam's first null
# The cosines of the steepest paths allowed for. A line array takes a steep path for another bearing, so to allow for
# more than 37 degrees would leave it few bearings.
_STEEPEST, _STEEPEST_ON_A_LINE = 0.3, 0.8


@dataclass(frozen=True)
class Arrival:
    slowness: RealArray  # east and north
    moments: RealArray  # 2 x 2: of the hydrophones' level positions, in rad^2. They are zero for a vertical array
    is_plane: bool = True  # unless much of the line's power across the array is known to lie outside its beam

    def is_apart(self, other: "Arrival", may_be_steep: bool = False) -> bool:
        """Whether the two lie on different bearings. One source's paths differ only in elevation.

        If the other `may_be_steep`, a line array allows for that as others do.
        """
        own, is_line = self.slowness @ self.moments, np.linalg.det(self.moments) <= self.moments.trace() / 4
        steepest = _STEEPEST_ON_A_LINE if is_line else _STEEPEST
        scale = own @ other.slowness / (own @ self.slowness + 1e-12)
        scale = np.clip(scale, _STEEPEST if may_be_steep else steepest, 1 / steepest)
        miss = other.slowness - scale * self.slowness
        return bool(miss @ self.moments @ miss > _APART_RAD**2)

    def degrees_from(self, other: "Arrival") -> float:
        """About the angle between them."""
        return float(np.degrees(np.linalg.norm(self.slowness - other.slowness)))
