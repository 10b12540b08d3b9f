"""The public kinds that several parts of the product share. docs/messages.md gives the meaning of each key."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, cast

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.kind import TIME_COLUMNS, Gram, Kind, Shape, Table, columns_of
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import ChannelState, InputSpectrum

Points = Annotated[RealArray, Shape("points")]


@dataclass
class Spectrum:
    level_db: Points
    floor_db: Points
    first_hz: float
    step_hz: float
    reference: str


@dataclass
class Tonals:
    lines: list[Detection]
    broadband_db: float
    broadband_db_re_1upa: float | None = None


@dataclass
class RtfmFrame:
    image: Annotated[RealArray, Shape("time", "points")]
    first_s: float
    step_s: float
    first_hz: float
    step_hz: float
    variant: str
    empty: bool
    channel: int | None = None
    bearing_deg: float | None = None
    elevation_deg: float | None = None


@dataclass
class Demon:
    level_db: Points
    floor_db: Points
    first_hz: float
    step_hz: float
    band_hz: list[float]
    shaft_hz: float | None = None
    blade_hz: float | None = None
    blades: int | None = None


@dataclass
class Bearings:
    broadband_db: Points
    narrowband_db: Points
    first_deg: float
    step_deg: float
    axis: str
    mirror: bool
    alias_hz: float


@dataclass
class Beams:
    """Direction i is at `first_deg + i * step_deg`. Each value is the highest in its step of angle and of Hz."""

    level_db: Annotated[RealArray, Shape("directions", "points")]
    directions: int
    first_hz: float
    step_hz: float
    first_deg: float
    step_deg: float
    axis: str
    mirror: bool
    reference: str


@dataclass
class Source:
    """Something that sounds from one direction, with lines or without."""

    source: int
    bearing_deg: float | None
    elevation_deg: float | None
    snr_db: float  # of its beam over the quiet beams, as a mean over the band
    level_db: float  # its power in the band at one hydrophone, re a full-scale sine
    lines: int  # the tracks on its bearing


@dataclass
class Sources:
    sources: list[Source]


@dataclass(kw_only=True)
class SourceDemon(Demon):
    beam: int  # the number of the source
    bearing_deg: float | None
    elevation_deg: float | None


@dataclass
class TrackEvent:
    event: Literal["track_start", "track_end"]
    track: int
    frequency_hz: float


@dataclass
class PassageEvent:
    """All that is known of a passage so far. An update is of the kind `passages`, and the others are `events`."""

    event: Literal["vessel_start", "vessel_update", "vessel_end"]
    vessel: int
    fundamental_hz: float | None
    lines: int
    peak_s: float
    peak_db: float
    bearing_deg: float | None
    peak_db_re_1upa: float | None = None
    shaft_hz: float | None = None
    blade_hz: float | None = None
    blades: int | None = None
    speed_m_s: float | None = None
    closest_m: float | None = None
    match: str | None = None
    match_score: float | None = None
    state: str = "present"
    evidence: str | None = None
    tracks: list[int] = field(default_factory=list)
    lines_hz: list[float] = field(default_factory=list)
    lines_db: list[float] = field(default_factory=list)


@dataclass
class StreamEvent:
    event: Literal["gap", "end"]


@dataclass
class NodeState:
    state: str
    restarts: int


@dataclass
class Status:
    state: str
    source: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    rate_hz: float | None = None
    band_hz: list[float] | None = None
    filter_delay_s: float | None = None
    channels: list[ChannelState] = field(default_factory=list)
    input_spectrum: InputSpectrum | None = None
    latency_s: float | None = None
    analysed_s: float = 0.0
    gap_s: float = 0.0
    gaps: int = 0
    shed: dict[str, int] = field(default_factory=dict)
    rejected: int = 0
    failed: dict[str, int] = field(default_factory=dict)
    nodes: dict[str, NodeState] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def _source_rows(message: Message[Sources]) -> Iterator[dict[str, Any]]:
    for source in message.body.sources:
        yield {"start_s": message.start_s, "end_s": message.end_s, "utc": message.utc} | vars(source)


AnyEvent = TrackEvent | PassageEvent | StreamEvent

SBL = Kind("sbl", Spectrum, Gram("SBL"))
FFT = Kind("fft", Spectrum, Gram("FFT"))
LOFAR = Kind("lofar", Spectrum, Gram("LOFAR", coarser=4))  # its rows are far wider, and already long averages
RTFM = Kind("rtfm", RtfmFrame, Gram("RTFM", ("image",), image=True))
DEMON = Kind("demon", Demon, Gram("DEMON"))
BEARINGS = Kind("bearings", Bearings, Gram("Bearings", ("broadband_db", "narrowband_db"), "deg"))
BEAMS = Kind("beams", Beams, Gram("Beams", ("level_db",), coarser=16, fan=True))
SOURCES = Kind("sources", Sources, Table(_source_rows, TIME_COLUMNS | columns_of(Source)))
SOURCE_DEMON = Kind("source_demon", SourceDemon, Gram("DEMON of a source"))
# The store has tables of its own for these three: see store/digest.py.
TONALS = Kind("tonals", Tonals)
EVENTS = Kind("events", cast(type[AnyEvent], AnyEvent))
PASSAGES = Kind("passages", PassageEvent)
STATUS = Kind("status", Status)
