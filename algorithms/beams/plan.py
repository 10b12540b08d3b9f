"""Which parts of the band are searched in beams, and at what cost."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.beams.cover import Cover, cover
from hydrotone.algorithms.bearings.aperture import Aperture
from hydrotone.algorithms.detect.lofar import long_grid
from hydrotone.algorithms.resample.layout import Layout

MARGIN = 128  # points each side of a sector, so that a line at its edge has noise on both sides
SEARCH_EVERY = 2  # long spectra. They still overlap by three quarters, so the others would tell little more
FAN_KEPT = 16  # spectra of every beam: enough to tell a line from speckle, and to begin its measurement
MOST_LISTENERS = 3  # sources with SBL at a time; each costs as much as one more channel on its own
_SECTOR = 2048  # points, or 128 Hz: higher sectors need more beams, and narrower ones would be mostly margin
_MOST_POINTS = 6_000_000  # in all the beams: about 0.45 GB, and a tenth of a core
_RADIUS_WINDOWS = 0.25  # the time that sound may take from the array's middle to its end
_STEERING_RAD = 0.35  # the rms error of phase at the edge of a stretch that shares its steering


class Sector(NamedTuple):
    """The points of the long grid from `first` to `stop`, which have the same beams."""

    first: int
    stop: int
    cover: Cover

    @property
    def width(self) -> int:
        """The points of one beam: a whole number of margins."""
        return (math.ceil((self.stop - self.first) / MARGIN) + 2) * MARGIN

    @property
    def points(self) -> int:
        return self.width * len(self.cover.slownesses)


@dataclass(frozen=True)
class Plan:
    """Without `sectors`, lines are sought in the mean over the channels alone."""

    positions: RealArray
    sound_speed: float
    sectors: list[Sector]
    steered_points: int  # that share their steering
    shortfall: str | None  # what is not searched, for the user

    @classmethod
    def of(cls, positions: RealArray, sound_speed: float, layout: Layout) -> "Plan":
        aperture, grid, rad_per_hz_m = Aperture(positions), long_grid(layout), math.tau / sound_speed
        radius_m = float(np.linalg.norm(aperture.positions, axis=1).max())
        if (window_s := radius_m / sound_speed / _RADIUS_WINDOWS) > 1 / layout.cell_hz:
            shortfall = (
                f"the array is too large for beams, at {2 * radius_m:,.0f} m across, so lines are sought in the mean "
                f"over its channels. For beams, choose fewer --channels, or a --window of {math.ceil(window_s)} s"
            )
            return cls(positions, sound_speed, [], MARGIN, shortfall)
        steered_points = MARGIN
        while steered_points / 2 * grid.step_hz * rad_per_hz_m * aperture.length_m > _STEERING_RAD:
            steered_points //= 2
        sectors: list[Sector] = []
        count = max(round((grid.band.stop - grid.band.start) / _SECTOR), 1)
        for first, stop in pairwise(np.linspace(grid.band.start, grid.band.stop, count + 1).astype(int).tolist()):
            beams = cover(aperture, *(rad_per_hz_m * (grid.first_hz + grid.step_hz * at) for at in (first, stop)))
            if not beams or sum(each.points for each in (*sectors, Sector(first, stop, beams))) > _MOST_POINTS:
                break
            sectors.append(Sector(first, stop, beams))
        return cls(positions, sound_speed, sectors, steered_points, _shortfall(sectors, layout))

    def bytes(self, layout: Layout) -> float:
        """The most that the beams hold, beside the detectors. The factors are fitted to measured peaks."""
        points, channels = sum(sector.points for sector in self.sectors), len(self.positions)
        fan = points * (4.5 * FAN_KEPT / SEARCH_EVERY + 45)
        return fan + 50 * channels * long_grid(layout).size if points else 0.0


def _shortfall(sectors: list[Sector], layout: Layout) -> str | None:
    grid, parts = long_grid(layout), []
    if level := [sector for sector in sectors if sector.cover.steepest_deg < 90]:
        low_hz, steepest_deg = grid.first_hz + grid.step_hz * level[0].first, level[-1].cover.steepest_deg
        where = f"within {steepest_deg:g} degrees of" if steepest_deg else "along"
        since = "" if level[0] is sectors[0] else f"above {low_hz:.0f} Hz "
        parts.append(f"{since}some look only {where} the horizon")
    if (stop := sectors[-1].stop if sectors else grid.band.start) < grid.band.stop:
        parts.append(f"there are none above {grid.first_hz + grid.step_hz * stop:.0f} Hz")
    if not parts:
        return None
    return (
        f"the array is too large or too sparse for beams in every direction: {', and '.join(parts)}. "
        "Other lines are sought in the mean over its channels"
    )
