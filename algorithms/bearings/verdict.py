"""Which of the directions that fit to report, and how far to trust it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.bearings.aperture import Aperture
from hydrotone.algorithms.bearings.search import Lobes, reflect

Ambiguity = Literal["mirror", "aliased"] | None

_PHASE_VARIANCE = 0.005  # rad^2: hydrophones and their positions are never trusted beyond this
_LEAST_MARGIN = 0.02  # of fit: errors that channels share do not average out, however many there are
_CHANCE = 0.003  # that random phases pass for a plane wave, given enough channels
_ENOUGH_FIT = 0.8  # with few channels, no fit is beyond chance
_AS_SUPPORTED = 0.85  # of the most power lately toward any rival: within this, the fit decides
_OTHER_SIDE_RAD = np.radians(3)  # a mirror image that is nearer is the same direction
_FLAT = 0.01  # of the array's spread, across the mirror plane: with less, no fit tells the two sides apart
WORST_ERROR_RAD = np.radians(15)


@dataclass(frozen=True)
class Direction:
    """Where a line comes from. An angle that the array cannot measure is None."""

    bearing_deg: float | None = None
    elevation_deg: float | None = None
    ambiguity: Ambiguity = None


@dataclass(frozen=True)
class Verdict:
    """Judges fits to one line."""

    channels: float  # how many they are worth, given their weights
    scatter: float  # the variance of a channel's phase that the snapshots show, in rad^2

    def leaves_room(self, lobes: Lobes) -> bool:
        """Whether the best fit is worse than noise explains."""
        return bool(lobes.fit.max() < 1 - _LEAST_MARGIN - 2 * self.scatter)

    def margin(self, lobes: Lobes) -> float:
        """How much better one fit must be than another to rule it out: a likelihood ratio of e^6."""
        return max(12 * self._variance(lobes) / self.channels, _LEAST_MARGIN)

    def direction(self, aperture: Aperture, lobes: Lobes, support: RealArray) -> Direction:
        """`support` is the power that other frequencies and times have shown toward each lobe."""
        by_chance = 1 - (_CHANCE / lobes.cells) ** (1.3 / max(self.channels - 1, 1))
        if lobes.fit.max() < min(by_chance, _ENOUGH_FIT):
            return Direction()
        (east, north, up), ambiguity = self._choose(lobes, support)
        level = float(np.hypot(east, north))
        sensitivity = aperture.along @ lobes.moments @ aperture.along * (1 if aperture.vertical else level**2)
        if self._variance(lobes) > self.channels * sensitivity * WORST_ERROR_RAD**2:
            return Direction()
        elevation_deg = float(np.degrees(np.arctan2(up, level)))
        if aperture.vertical:
            return Direction(None, elevation_deg, None if ambiguity == "mirror" else ambiguity)
        bearing_deg = float(np.degrees(np.arctan2(east, north)) + 360) % 360
        return Direction(bearing_deg, elevation_deg if lobes.unknowns == 2 else None, ambiguity)

    def _variance(self, lobes: Lobes) -> float:
        """Of one channel's phase. A few channels fit almost anything, so the misfit alone will not do."""
        misfit = (1 - float(lobes.fit.max())) * self.channels / max(self.channels - 1 - lobes.unknowns, 1)
        return max(misfit, self.scatter, _PHASE_VARIANCE)

    def _choose(self, lobes: Lobes, support: RealArray) -> tuple[RealArray, Ambiguity]:
        rivals = lobes.fit >= lobes.fit.max() - self.margin(lobes)
        side = lobes.directions @ lobes.mirror
        supported = rivals & (support >= _AS_SUPPORTED * support[rivals].max())
        best = np.argmax(supported * (lobes.fit + 1e-3 * np.abs(side)))
        direction, apart = lobes.directions[best], lobes.apart(lobes.directions[best])

        images = rivals & ~apart & (side * side[best] < 0) & (lobes.directions @ direction < np.cos(_OTHER_SIDE_RAD))
        flat = lobes.depth_share() < min(_FLAT, _LEAST_MARGIN / 4 / np.trace(lobes.moments))
        if side[best] < 0 and images.any():
            direction = lobes.directions[np.argmax(lobes.fit * images)]
        elif side[best] < 0 and flat:
            direction = reflect(direction, lobes.mirror)
        return direction, "aliased" if (rivals & apart).any() else "mirror" if flat or images.any() else None
