"""What either lane says of one line."""

from dataclasses import dataclass
from typing import NamedTuple

from hydrotone.algorithms.arrays import ComplexArray
from hydrotone.algorithms.bearings.arrival import Arrival


@dataclass(slots=True)
class Measurement:
    """A line in the `span_s` seconds up to `end_s`. Powers are sums over the channels, and a full-scale sine has 1."""

    method: str
    end_s: float
    span_s: float
    frequency_hz: float  # at the middle of the span
    error_hz: float  # one standard deviation
    width_hz: float  # at half power; 0 if it is too narrow to measure
    power: float
    snr: float  # over the noise power in 1 Hz
    amplitudes: ComplexArray  # snapshots by channels
    slope_hz_s: float = 0.0
    path: int = 0  # the same number for as long as its lane follows the line
    sweeping: bool = False  # whether it moves too fast for any span but one window
    steady: bool = False  # whether its power stays as it is, and does not beat as that of a crowd does
    swept_hz: tuple[float, float] = (0.0, 0.0)  # the short lane's lowest and highest frequency in a long window
    arrival: Arrival | None = None  # if a beam measured it
    beam_snr: float | None = None  # as `snr`, in that beam

    @property
    def middle_s(self) -> float:
        return self.end_s - self.span_s / 2

    def frequency_at(self, time_s: float) -> float:
        return self.frequency_hz + self.slope_hz_s * (time_s - self.middle_s)


class Lines(NamedTuple):
    """What each lane has at one moment."""

    short: list[Measurement]
    long: list[Measurement]
