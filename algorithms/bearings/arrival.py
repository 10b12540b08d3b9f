"""Where a beam hears a line from, as far as that tells one source from another."""

from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.arrays import RealArray

_APART_RAD = 2.2  # rms difference of phase across the array: a little past a beam's first null
_STEEPEST = 0.8  # the cosine of 37 degrees: steeper paths lose much at the bottom


@dataclass(frozen=True)
class Arrival:
    slowness: RealArray  # east and north
    moments: RealArray  # 2 x 2: of the hydrophones' level positions, in rad^2. They are zero for a vertical array

    def is_apart(self, other: "Arrival") -> bool:
        """Whether the two lie on different bearings. One source's paths differ only in elevation."""
        own = self.slowness @ self.moments
        scale = np.clip(own @ other.slowness / (own @ self.slowness + 1e-12), _STEEPEST, 1 / _STEEPEST)
        miss = other.slowness - scale * self.slowness
        return bool(miss @ self.moments @ miss > _APART_RAD**2)

    def degrees_from(self, other: "Arrival") -> float:
        """About the angle between them."""
        return float(np.degrees(np.linalg.norm(self.slowness - other.slowness)))
