"""One vessel, as it gathers evidence over its passage."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from hydrotone.algorithms.angles import mean_deg
from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.vessels.lines import KnownLine
from hydrotone.algorithms.vessels.series import Columns, Series
from hydrotone.algorithms.vessels.sound import Sound

QUIET_S = 20.0
LEAD_S = 120.0  # of the past that a passage may still claim when it opens
_PATIENCE_S = (60.0, 300.0)
_MOST_LINES, _MOST_ENGINES, _MOST_SOUNDS = 500, 20, 10


class State(StrEnum):
    SUSPECTED = "suspected"  # something is heard, but it may be a call or the weather
    PRESENT = "present"
    QUIET = "quiet"  # not heard, but it may be in a fade
    GONE = "gone"


class Evidence(StrEnum):
    LINES = "lines"
    PROPELLER = "propeller"
    BROADBAND = "broadband"
    BEARING = "bearing"


@dataclass
class EnginePast(Columns):
    level_db: RealArray  # of its lines together
    fundamental_hz: RealArray
    teeth: RealArray  # how many were heard


@dataclass(eq=False)
class Engine:
    """A harmonic family of the vessel's."""

    first_s: float
    lines: set[KnownLine] = field(default_factory=set)
    past: Series[EnginePast] = field(default_factory=lambda: Series(EnginePast))
    last_s: float = 0.0
    level_db: float = -math.inf
    fundamental_hz: float = 0.0
    bearing_deg: float | None = None

    def hear(self, time_s: float, lines: Sequence[KnownLine]) -> None:
        self.lines.update(lines)
        self.last_s, self.fundamental_hz = time_s, lines[0].fundamental_hz or 0.0
        self.level_db = 10 * math.log10(sum(10 ** (line.level_db / 10) for line in lines))
        self.bearing_deg = mean_deg(line.now.bearing_deg for line in lines)
        self.past.add(time_s, self.level_db, self.fundamental_hz, len(lines))


@dataclass(eq=False)
class Passage:
    start_s: float
    last_s: float
    number: int | None = None  # given when it is proved
    evidence: set[Evidence] = field(default_factory=set)
    lines: set[KnownLine] = field(default_factory=set)  # silent ones too
    engines: dict[int, Engine] = field(default_factory=dict)  # by family
    sounds: list[Sound] = field(default_factory=list)  # the sources that it has been, with an array
    rates: Rates = field(default_factory=Rates)  # as last heard
    bearing_deg: float | None = None  # as last heard
    line_seconds: float = 0.0  # towards proof
    silent_s: float = 0.0
    peak_s: float | None = None  # as last told
    is_parted: bool = False  # it has been told apart from another, so it is not joined to one again
    differed_s: float = 0.0  # for which it has looked like two vessels

    @property
    def state(self) -> State:
        if self.silent_s > self._patience_s():
            return State.GONE
        if self.number is None:
            return State.SUSPECTED
        return State.PRESENT if self.silent_s <= QUIET_S else State.QUIET

    @property
    def heard_lines(self) -> list[KnownLine]:
        return [line for line in self.lines if not line.silent_s]

    def _patience_s(self) -> float:
        """A slow passage has slow fades, and a ship at the edge of hearing comes and goes."""
        is_clear = Evidence.BROADBAND in self.evidence or any(line.clear_s for line in self.lines)
        if self.number and not is_clear:
            return _PATIENCE_S[1]
        return min(max((self.last_s - self.start_s) / 4, _PATIENCE_S[0]), _PATIENCE_S[1])

    def hear(self, time_s: float) -> None:
        self.last_s = max(self.last_s, time_s)
        self.silent_s = 0.0

    def came_with(self, line: KnownLine) -> bool:
        return line.first_s >= self.start_s - QUIET_S

    def may_own(self, line: KnownLine) -> bool:
        """A line that is only assumed to be background is its if the two came together."""
        return not line.background or self.came_with(line)

    def may_become(self, sound: Sound, time_s: float) -> bool:
        """Not while it is another source, nor one that was long heard beside that."""
        return not any(own.is_heard(time_s) or sound.first_s < own.last_s - QUIET_S for own in self.sounds)

    def hear_family(self, family: int, time_s: float, lines: Sequence[KnownLine]) -> None:
        if family not in self.engines:
            self.engines[family] = Engine(min(line.first_s for line in lines))
        for engine in self.engines.values():
            engine.lines.difference_update(lines)
        self.engines[family].hear(time_s, lines)

    def prove(self, evidence: Evidence, since_s: float) -> None:
        """It began with its proof: what raised the suspicion may have been a whale, or the wind."""
        if self.number is None:
            self.start_s = min(self.start_s, since_s) if self.evidence else since_s
        self.evidence.add(evidence)

    def begin(self, number: int, earliest_s: float) -> None:
        """Once it is proved, its start goes back to that of its lines. The very first of them may be a stray."""
        firsts_s = sorted(line.first_s for line in self.heard_lines if line.is_machine and line.is_telling)
        self.number, self.start_s = number, max(min([self.start_s, *firsts_s[1:]]), earliest_s)

    def release(self, lines: Collection[KnownLine]) -> None:
        self.lines.difference_update(lines)
        for engine in self.engines.values():
            engine.lines.difference_update(lines)

    def absorb(self, other: "Passage") -> None:
        self.lines |= other.lines
        self.engines |= other.engines
        self.evidence |= other.evidence
        self.sounds += other.sounds
        self.rates = other.rates or self.rates
        self.hear(other.last_s)

    def trim(self) -> None:
        """Keep its size within bounds, whatever is heard."""
        if len(self.lines) > _MOST_LINES:
            ranked = sorted(self.lines, key=lambda line: (not line.silent_s, line.heard_s, line.now.track))
            self.release(ranked[: -_MOST_LINES * 3 // 4])
        if len(self.engines) > _MOST_ENGINES:
            del self.engines[min(self.engines, key=lambda family: len(self.engines[family].lines))]
        del self.sounds[:-_MOST_SOUNDS]
