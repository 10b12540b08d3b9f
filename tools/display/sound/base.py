"""What every holder of a run's audio gives."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from hydrotone.algorithms.arrays import RealArray


class Stretch(NamedTuple):
    """A span of the run that has audio. A frequency f in its samples stands for `offset_hz` + f."""

    start_s: float
    end_s: float
    rate_hz: float
    offset_hz: float
    channels: list[int]  # the input's numbers for its columns


class Sound(Protocol):
    def stretch_from(self, time_s: float) -> Stretch | None:
        """The first that ends after this time."""

    def blocks(self, start_s: float, end_s: float) -> Iterator[tuple[float, RealArray]]:
        """The time of the first sample, and samples by columns, for all that it has of the span and maybe more."""
