"""What is remembered of each line: whether it is part of the background, and whether it sounds like a machine."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.ignore import MAINS
from hydrotone.algorithms.matching import one_to_one
from hydrotone.algorithms.vessels.series import Series

CLEAR_SNR_DB = 12.0  # a line this strong is found within seconds
STEADY_S = 1800.0  # a line that has not changed for so long is background
_LONGEST_S = 3 * 3600.0  # and so is one that wanders on for this long
_CHANGE_DB = 6.0
_SMOOTHING_S = 5.0
_HOME_S = 3600.0  # the background follows tide and temperature
_FADE_S, _BACKGROUND_MEMORY_S = 300.0, 6 * 3600.0
_MOST_SILENT, _MOST_TRACKS = 1000, 100
# In this time a blue whale's call falls by 1 to 2 %, and a ship at 15 knots and 100 m by 0.25 %.
_HOLD_S, _HOLD_SHARE = 6.0, 0.0025
_LONGEST_CALL_S, _PAUSE_S = 45.0, 4.0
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


def _reach_hz(frequency_hz: float) -> float:
    """How far a fixed machine's line strays. A ship's Doppler shift soon goes further."""
    return 0.1 + 0.002 * frequency_hz


@dataclass(eq=False)
class KnownLine:
    """A line, which may span several tracks. Its home is the frequency and level at which it last stayed."""

    now: Tonal
    first_s: float
    background: bool
    assumed: bool  # background only since it was there when listening began, so it may yet prove a vessel's
    past: Series = field(default_factory=lambda: Series(4))  # frequency, its error, level and bearing
    tracks: set[int] = field(default_factory=set)
    last_s: float = -math.inf
    level_db: float = 0.0  # smoothed
    fundamental_hz: float | None = None  # of the last family that it was in
    mains: bool = False
    home_hz: float = 0.0
    home_db: float = 0.0
    heard_s: float = 0.0
    steady_s: float = 0.0
    away_s: float = 0.0
    silent_s: float = 0.0
    is_machine: bool = False  # it holds its pitch, or has sounded for longer than any call
    clear_s: float = 0.0  # for which it has done so, and been clear
    _sounding_s: float = 0.0
    _held: tuple[float, float] = (0.0, 0.0)  # a time, and its frequency then

    @property
    def is_hum(self) -> bool:
        """It may be a fish's."""
        return _HUM_HZ[0] <= (self.fundamental_hz or 0) <= _HUM_HZ[1]

    @property
    def may_be_a_vessels(self) -> bool:
        return not self.background or (self.assumed and not self.mains)

    @property
    def stirred(self) -> bool:
        """True for background that has differed from its home for longer than a glitch."""
        return self.background and self.away_s >= _SMOOTHING_S

    @property
    def memory_s(self) -> float:
        return STEADY_S if self.assumed else _BACKGROUND_MEMORY_S if self.background else _FADE_S

    def wake(self, time_s: float) -> None:
        """Take it out of the background."""
        if self.heard_s > STEADY_S or time_s - self.first_s > 2 * self.heard_s + _FADE_S:  # its past is no part of this
            self.first_s, self.heard_s, self.past, self.tracks = time_s, _SMOOTHING_S, Series(4), {self.now.track}
        self.background, self.assumed, self.steady_s = False, False, 0.0

    def interrupt(self) -> None:
        """It must show anew that it is a machine's."""
        self._sounding_s = 0.0

    def hear(self, time_s: float, step_s: float, tonal: Tonal, mains: bool) -> None:
        self._judge_sound(time_s, step_s, tonal)
        self.now, self.mains, self.last_s, self.silent_s = tonal, mains, time_s, 0.0
        self.fundamental_hz = tonal.fundamental_hz or self.fundamental_hz
        self.heard_s += step_s
        self.steady_s += step_s
        self.level_db += (tonal.level_db - self.level_db) * step_s / min(self.heard_s, _SMOOTHING_S)
        self._judge_home(step_s)
        if self.heard_s < STEADY_S or not self.background:
            bearing_deg = math.nan if tonal.bearing_deg is None else tonal.bearing_deg
            self.past.add(tonal.middle_s, tonal.frequency_hz, tonal.error_hz, tonal.level_db, bearing_deg)
            if len(self.tracks) < _MOST_TRACKS:
                self.tracks.add(tonal.track)

    def _judge_sound(self, time_s: float, step_s: float, tonal: Tonal) -> None:
        hz = tonal.frequency_hz
        if self.silent_s > _PAUSE_S + step_s or not self._sounding_s:
            self._sounding_s, self._held, self.is_machine = 0.0, (time_s, hz), False
        self._sounding_s += step_s
        if (held_s := time_s - self._held[0]) >= _HOLD_S:
            holds = abs(hz - self._held[1]) <= _HOLD_SHARE * hz * held_s / _HOLD_S + min(tonal.error_hz, 0.03)
            self._held, self.is_machine = (time_s, hz), holds or self._sounding_s > _LONGEST_CALL_S
        self.clear_s += step_s * (self.is_machine and tonal.snr_db >= CLEAR_SNR_DB)

    def _judge_home(self, step_s: float) -> None:
        hz = self.now.frequency_hz
        is_away = abs(hz - self.home_hz) > _reach_hz(self.home_hz) or abs(self.level_db - self.home_db) > _CHANGE_DB
        is_away &= self.heard_s > _SMOOTHING_S and not (self.mains and self.background)  # hum may swell and shrink
        self.away_s = self.away_s + step_s if is_away else 0.0
        self.assumed &= self.heard_s < STEADY_S
        if self.heard_s <= _SMOOTHING_S:
            self.home_hz, self.home_db = hz, self.level_db
        elif self.background:
            self.home_hz += (hz - self.home_hz) * step_s / _HOME_S
            self.home_db += (self.level_db - self.home_db) * step_s / _HOME_S
        elif self.steady_s > STEADY_S or self.heard_s > _LONGEST_S:
            self.home_hz, self.home_db, self.background = hz, self.level_db, True
        elif is_away:
            self.home_hz, self.home_db, self.steady_s = hz, self.level_db, 0.0


class LineMemory:
    """Follows lines from track to track, so that hum is still hum after a ship has hidden it."""

    def __init__(self) -> None:
        self.lines: list[KnownLine] = []

    def update(
        self, time_s: float, step_s: float, tonals: Sequence[Tonal], starting: bool, uncovering: bool
    ) -> list[KnownLine]:
        """The lines heard now. A new one is background on mains, when `starting`, or if faint when `uncovering`."""
        for line in self.lines:
            line.silent_s += step_s
        frequency_hz = np.array([tonal.frequency_hz for tonal in tonals], float)
        matches = self._match(tonals, frequency_hz)
        heard = []
        for index, (tonal, mains) in enumerate(zip(tonals, MAINS.covers(frequency_hz).tolist(), strict=True)):
            if index not in matches:
                assumed = starting or (uncovering and tonal.snr_db < CLEAR_SNR_DB)
                matches[index] = KnownLine(tonal, time_s, mains or assumed, assumed)
            matches[index].hear(time_s, step_s, tonal, mains)
            heard.append(matches[index])
        silent = [line for line in self.lines if 0 < line.silent_s < line.memory_s]
        self.lines = heard + silent[:_MOST_SILENT]
        _wake_together(time_s, heard)
        return heard

    def forget(self, lines: set[KnownLine]) -> None:
        """Those of a vessel that has gone, or they would be taken for the next one's."""
        gone = {line for line in lines if line.silent_s and (line.assumed or not line.background)}
        self.lines = [line for line in self.lines if line not in gone]

    def sleep(self) -> None:
        """Call it at a long gap. What is there both before and after it is background."""
        self.lines = [line for line in self.lines if line.silent_s <= _PAUSE_S or line.heard_s > STEADY_S]
        for line in self.lines:
            line.background, line.assumed = True, False

    def _match(self, tonals: Sequence[Tonal], frequency_hz: RealArray) -> dict[int, KnownLine]:
        """Known lines by index into `tonals`.

        The settled background goes by its frequency first, since tracks may swap as lines cross.
        """
        if not tonals:
            return {}
        by_track = {tonal.track: index for index, tonal in enumerate(tonals)}
        expected_hz = np.array([line.home_hz if line.background else line.now.frequency_hz for line in self.lines])
        nearest = np.abs(expected_hz[:, None] - frequency_hz).argmin(axis=1).tolist()
        claims = []
        for number, (line, hz, index) in enumerate(zip(self.lines, expected_hz.tolist(), nearest, strict=True)):
            miss_hz = abs(tonals[index].frequency_hz - hz)
            if miss_hz <= _reach_hz(hz):
                settled = line.background and not line.assumed and line.heard_s > _LONGEST_CALL_S
                claims.append((0 if settled else 2, miss_hz, number, index))
            if line.now.track in by_track:
                claims.append((1, line.silent_s, number, by_track[line.now.track]))
        matches = one_to_one((index, number) for *_, number, index in sorted(claims))
        return {index: self.lines[number] for index, number in matches.items()}


def by_family(lines: Sequence[KnownLine]) -> dict[int | None, list[KnownLine]]:
    groups: dict[int | None, list[KnownLine]] = defaultdict(list)
    for line in lines:
        groups[line.now.family].append(line)
    return groups


def _wake_together(time_s: float, heard: list[KnownLine]) -> None:
    """Background lines that change together are no background, and nor is a tooth of a comb that is none."""
    for number, lines in by_family(heard).items():
        enough = 2 if number is None else max(2, len(lines) / 2)
        waking = [line for line in lines if line.stirred]
        if len(waking) < enough:
            waking = []
        awake = [line for line in lines if not line.background] + waking
        if number is not None and len(awake) >= enough:
            # A line much older than its family is hum that a harmonic is crossing.
            oldest_s = statistics.median(line.first_s for line in awake) - _LONGEST_CALL_S
            waking = [line for line in lines if line.background and line.first_s > oldest_s]
        for line in waking:
            line.wake(time_s)
