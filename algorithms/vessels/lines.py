"""What is known of one line: whether it is part of the background, and whether it sounds like a machine."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.vessels.series import Columns, Series

CLEAR_SNR_DB = 12.0  # a line this strong is found within seconds
STEADY_S = 1800.0  # a line that has not changed for so long is background
_LONGEST_S = 3 * 3600.0  # and so is one that wanders on for this long
LONGEST_CALL_S, PAUSE_S = 45.0, 4.0  # of a whale: one call, and the least between two
_CHANGE_DB = 6.0
_SMOOTHING_S = 5.0
_HOME_S = 3600.0  # the background follows tide and temperature
_FADE_S, _BACKGROUND_MEMORY_S = 300.0, 6 * 3600.0
_MOST_TRACKS = 100
# In this time a blue whale's call falls by 1 to 2 %, and a ship at 15 knots and 100 m by 0.25 %.
_HOLD_S, _HOLD_SHARE = 6.0, 0.0025
_MOST_ERROR_HZ = 0.03  # that is allowed for, so that a poorly measured call does not seem to hold its pitch
_HUM_HZ = (80.0, 300.0)  # the fundamentals of midshipman fish, which hold a note for up to an hour


class Tonal(NamedTuple):
    """One measurement of a track."""

    track: int
    middle_s: float  # of the audio behind it
    frequency_hz: float
    error_hz: float
    level_db: float
    snr_db: float
    family: int | None = None
    fundamental_hz: float | None = None
    bearing_deg: float | None = None
    calibration_db: float | None = None  # from its level to dB re 1 uPa


@dataclass
class LinePast(Columns):
    frequency_hz: RealArray
    error_hz: RealArray
    level_db: RealArray
    bearing_deg: RealArray  # NaN where unknown


@dataclass
class Place:
    """The frequency and level at which a line stays."""

    frequency_hz: float
    level_db: float

    def is_far_from(self, other: "Place") -> bool:
        has_moved = abs(other.frequency_hz - self.frequency_hz) > reach_hz(self.frequency_hz)
        return has_moved or abs(other.level_db - self.level_db) > _CHANGE_DB

    def drift_to(self, other: "Place", step_s: float) -> None:
        self.frequency_hz += (other.frequency_hz - self.frequency_hz) * step_s / _HOME_S
        self.level_db += (other.level_db - self.level_db) * step_s / _HOME_S


def reach_hz(frequency_hz: float) -> float:
    """How far a fixed machine's line strays. A ship's Doppler shift soon goes further."""
    return 0.1 + 0.002 * frequency_hz


@dataclass(eq=False)
class KnownLine:
    """A line, which may span several tracks."""

    now: Tonal
    first_s: float
    background: bool
    assumed: bool  # background only since it was there when listening began, so it may yet prove a vessel's
    mains: bool = False
    past: Series[LinePast] = field(default_factory=lambda: Series(LinePast))
    tracks: set[int] = field(default_factory=set)
    level_db: float = 0.0  # smoothed
    fundamental_hz: float | None = None  # of the last family that it was in
    last_s: float = -math.inf
    heard_s: float = 0.0  # in all
    silent_s: float = 0.0  # since it was last heard

    home: Place = field(default_factory=lambda: Place(0.0, 0.0))  # where it last stayed
    _steady_s: float = 0.0  # for which it has been there
    _away_s: float = 0.0  # or has not

    is_machine: bool = False  # it holds its pitch, or has sounded for longer than any call
    clear_s: float = 0.0  # for which it has done so, and been clear
    _sounding_s: float = 0.0  # without a pause
    _held: tuple[float, float] = (0.0, 0.0)  # when its pitch was last judged, and its frequency then

    @property
    def is_hum(self) -> bool:
        """It may be a fish's."""
        return _HUM_HZ[0] <= (self.fundamental_hz or 0) <= _HUM_HZ[1]

    @property
    def is_telling(self) -> bool:
        """It is a sign of a vessel."""
        return not self.background and not self.is_hum

    @property
    def may_be_a_vessels(self) -> bool:
        return not self.background or (self.assumed and not self.mains)

    @property
    def is_stirred(self) -> bool:
        """True for background that has differed from its home for longer than a glitch."""
        return self.background and self._away_s >= _SMOOTHING_S

    @property
    def memory_s(self) -> float:
        """For how long a silence it is remembered."""
        if self.assumed:
            return STEADY_S
        return _BACKGROUND_MEMORY_S if self.background else _FADE_S

    def wake(self, time_s: float) -> None:
        """Take it out of the background. A long past, or one of mostly silence, is no part of what now begins."""
        if self.heard_s > STEADY_S or time_s - self.first_s > 2 * self.heard_s + _FADE_S:
            self.first_s, self.heard_s = time_s, _SMOOTHING_S
            self.past, self.tracks = Series(LinePast), {self.now.track}
        self.background, self.assumed, self._steady_s = False, False, 0.0

    def interrupt(self) -> None:
        """It must show anew that it is a machine's."""
        self._sounding_s = 0.0

    def hear(self, time_s: float, step_s: float, tonal: Tonal, mains: bool) -> None:
        self._judge_pitch(time_s, step_s, tonal)
        self.now, self.mains, self.last_s, self.silent_s = tonal, mains, time_s, 0.0
        self.fundamental_hz = tonal.fundamental_hz or self.fundamental_hz
        self.heard_s += step_s
        self.level_db += (tonal.level_db - self.level_db) * step_s / min(self.heard_s, _SMOOTHING_S)
        self._judge_home(step_s)
        if self.heard_s < STEADY_S or not self.background:
            bearing_deg = math.nan if tonal.bearing_deg is None else tonal.bearing_deg
            self.past.add(tonal.middle_s, tonal.frequency_hz, tonal.error_hz, tonal.level_db, bearing_deg)
            if len(self.tracks) < _MOST_TRACKS:
                self.tracks.add(tonal.track)

    def _judge_pitch(self, time_s: float, step_s: float, tonal: Tonal) -> None:
        hz = tonal.frequency_hz
        if self.silent_s > PAUSE_S + step_s or not self._sounding_s:
            self._sounding_s, self._held, self.is_machine = 0.0, (time_s, hz), False
        self._sounding_s += step_s
        then_s, then_hz = self._held
        if (held_s := time_s - then_s) >= _HOLD_S:
            allowed_hz = _HOLD_SHARE * hz * held_s / _HOLD_S + min(tonal.error_hz, _MOST_ERROR_HZ)
            self.is_machine = abs(hz - then_hz) <= allowed_hz or self._sounding_s > LONGEST_CALL_S
            self._held = time_s, hz
        if self.is_machine and tonal.snr_db >= CLEAR_SNR_DB:
            self.clear_s += step_s

    def _judge_home(self, step_s: float) -> None:
        here, is_new = Place(self.now.frequency_hz, self.level_db), self.heard_s <= _SMOOTHING_S
        is_mains_hum = self.mains and self.background  # which may swell and shrink
        is_away = not is_new and not is_mains_hum and self.home.is_far_from(here)
        self._steady_s += step_s
        self._away_s = self._away_s + step_s if is_away else 0.0
        self.assumed &= self.heard_s < STEADY_S
        if is_new:
            self.home = here
        elif self.background:
            self.home.drift_to(here, step_s)
        elif self._steady_s > STEADY_S or self.heard_s > _LONGEST_S:
            self.home, self.background = here, True
        elif is_away:
            self.home, self._steady_s = here, 0.0


def by_family(lines: Iterable[KnownLine]) -> dict[int | None, list[KnownLine]]:
    groups: dict[int | None, list[KnownLine]] = defaultdict(list)
    for line in lines:
        groups[line.now.family].append(line)
    return groups
