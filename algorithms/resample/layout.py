"""How a band is cut into sub-bands. SBL costs N^2 in each, so the whole costs in proportion to the band's width."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from hydrotone.algorithms.resample.fir import exact

_WINDOW_SAMPLES = 160  # fewer would be cheaper still, but would lengthen the filters' delay
_OWN_SHARE = 0.79  # of a sub-band's rate, the most that it reports
FLAT_SHARE = 0.82  # and what is flat and free of aliases; the difference lets neighbours agree on a line at their seam


@dataclass(frozen=True)
class Layout:
    """Complex sub-bands of one rate, whose grids join into one: point i of the band is at low_hz + i * step_hz."""

    low_hz: float
    high_hz: float
    rate: Fraction
    hop: int  # samples in a stride
    size: int  # samples in a window
    points: int  # of one sub-band's grid, all round the circle

    @classmethod
    def plan(cls, band_hz: tuple[float, float], window_s: float, stride_s: float, spacing_hz: float | None) -> "Layout":
        hop = math.ceil(_WINDOW_SAMPLES * exact(stride_s) / exact(window_s))
        rate = hop / exact(stride_s)
        size = round(rate * exact(window_s))
        return cls(*band_hz, rate, hop, size, max(size, round(rate / spacing_hz)) if spacing_hz else 4 * size)

    @cached_property
    def step_hz(self) -> float:
        return float(self.rate / self.points)

    @cached_property
    def cell_hz(self) -> float:
        """The resolution of an FFT of one window."""
        return float(self.rate / self.size)

    @cached_property
    def band_points(self) -> int:
        return math.floor((self.high_hz - self.low_hz) / self.step_hz + 1e-9) + 1

    @cached_property
    def count(self) -> int:
        return math.ceil(self.band_points / math.floor(_OWN_SHARE * self.points))

    @cached_property
    def own_points(self) -> int:
        return math.ceil(self.band_points / self.count)

    @cached_property
    def top_hz(self) -> float:
        """The highest frequency that a sub-band holds."""
        return self.centres_hz[-1] + float(self.rate) / 2

    @cached_property
    def centres_hz(self) -> list[float]:
        return [self.low_hz + (i * self.own_points + self.own_points // 2) * self.step_hz for i in range(self.count)]
