"""What the newest long window shows round an array. Powers are sums over the channels."""

from typing import NamedTuple

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.detect.measurement import Measurement


class Picture(NamedTuple):
    """Power over direction and frequency, with axes as a `Beamformer` names them."""

    power: RealArray  # directions x points, as that of a line
    first_hz: float
    step_hz: float
    first_deg: float
    step_deg: float
    axis: str
    mirror: bool


class Sighting(NamedTuple):
    """One source, at the middle of the window."""

    number: int
    bearing_deg: float | None
    elevation_deg: float | None
    slowness: RealArray
    snr_db: float
    power: float  # of its noise and its lines
    lines: list[Measurement]
    is_broadband: bool
    is_hidden: bool  # its beam holds another source that is about as loud, or louder


class Survey(NamedTuple):
    end_s: float  # of its long window
    span_s: float
    step_s: float  # until the next
    good_channels: int
    is_crowded: bool  # the beams follow as many lines as they may, and take up no more
    picture: Picture
    sources: list[Sighting]
    envelope_hz: tuple[float, float] | None
    envelopes: dict[int, RealArray]  # by source: of the middle `step_s` of the window

    @property
    def envelope_lag_s(self) -> float:
        """From the end of the envelopes to `end_s`."""
        return (self.span_s - self.step_s) / 2
