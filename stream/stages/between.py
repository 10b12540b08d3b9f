"""The private kinds between the stages that follow from `band`. Each message stands for one window."""

from dataclasses import dataclass
from typing import NamedTuple

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, RealArray
from hydrotone.algorithms.beams.survey import Survey
from hydrotone.algorithms.detect.measurement import Lines
from hydrotone.stream.core.kind import Kind
from hydrotone.stream.core.kinds import Points
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.taps import Envelope, Wave

BEARINGS_S = 0.5  # from one `bearings` to the next


class Cells(NamedTuple):
    frequency_hz: RealArray  # cells
    spectra: ComplexArray  # cells by channels, over the noise floor


@dataclass
class Window:
    """What is known of a window beside its lines."""

    band_hz: tuple[float, float]
    channels: list[int]
    good: BoolArray  # channels
    broadband_db: float  # the mean over the good channels, re a full-scale sine
    cells: Cells | None  # with an array, whenever `bearings` is due
    record_db: RealArray | None = None  # the newest broadband pattern of the adaptive beams, once they have begun


@dataclass
class Candidates:
    window: Window
    lines: Lines | None  # None between two measurements


@dataclass
class Tracks:
    """The tracks that are present. Each later stage fills in its own fields of `lines` in place, and hands it on."""

    window: Window
    lines: list[Detection]
    amplitudes: list[ComplexArray]  # for each line: snapshots by channels
    alive: frozenset[int]  # the tracks that have not ended, present or not


@dataclass
class Surveyed:
    survey: Survey
    channels: list[int]


@dataclass
class SourceEnvelope(Envelope):
    source: int
    bearing_deg: float | None
    elevation_deg: float | None


@dataclass
class Rhythm:
    """A DEMON spectrum in powers, of one hydrophone or of a source's beam."""

    source: int | None
    power: Points
    floor: Points
    step_hz: float
    shaft_hz: float | None
    blade_hz: float | None
    blades: int | None


CANDIDATES = Kind("candidates", Candidates, public=False)
TRACKS = Kind("tracks", Tracks, public=False)
LOCATED = Kind("located", Tracks, public=False)
GROUPED = Kind("grouped", Tracks, public=False)
BEAM = Kind("beam", Wave, public=False)
RHYTHM = Kind("rhythm", Rhythm, public=False)
SURVEYED = Kind("surveyed", Surveyed, public=False)
SOURCE_ENVELOPE = Kind("source_envelope", SourceEnvelope, public=False)
