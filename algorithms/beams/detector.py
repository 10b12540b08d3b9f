"""The detector on the mean over the channels, and on beams.

The beams' work on each long spectrum is cut into chores, and shared out over the strides until the next. Done at once,
it would keep a live feed's windows waiting. The shares follow the strides and not the clock, so results repeat.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, RealArray
from hydrotone.algorithms.beams import merging
from hydrotone.algorithms.beams.envelope import Envelopes
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.lane import BeamLane
from hydrotone.algorithms.beams.listener import Listeners
from hydrotone.algorithms.beams.lookout import Lookout
from hydrotone.algorithms.beams.picture import Painter
from hydrotone.algorithms.beams.plan import MOST_LISTENERS, SEARCH_EVERY, Plan
from hydrotone.algorithms.beams.record import Record, take_record
from hydrotone.algorithms.beams.sources import SourceTracker
from hydrotone.algorithms.beams.survey import Picture, Sighting, Survey
from hydrotone.algorithms.bearings import Beamformer
from hydrotone.algorithms.detect.detector import Detector, Tuning, Window
from hydrotone.algorithms.detect.lofar import LongSpectra
from hydrotone.algorithms.detect.measurement import Lines, Measurement
from hydrotone.algorithms.ignore import Ignored
from hydrotone.algorithms.resample.layout import Layout

# The false alarms are shared out: half to the mean, and a quarter each to the fan and to all the steered beams.
_MEAN_SHARE, _FAN_SHARE, _LISTENER_SHARE = 0.5, 0.25, 0.25 / MOST_LISTENERS


class Wanted(NamedTuple):
    """The same for every stretch of one stream."""

    channels: int
    plan: Plan | None  # None if there are no beams
    tuning: Tuning
    envelope_hz: tuple[float, float] | None
    ignored: Ignored
    numbers: Iterator[int]
    sources: SourceTracker


class ArrayDetector:
    """For one unbroken stretch of audio. The beams begin once a whole long window has been heard."""

    def __init__(self, layout: Layout, wanted: Wanted) -> None:
        self._layout, self._wanted = layout, wanted
        tuning = _share(wanted.tuning, _MEAN_SHARE if wanted.plan else 1)
        self.mean = Detector(layout, wanted.channels, tuning, wanted.numbers)
        self._beams: _Beams | None = None

    @property
    def record_db(self) -> RealArray | None:
        """The newest broadband pattern of the beams, in the directions of the beamformer's patterns."""
        return self._beams.record_db if self._beams else None

    def push(self, tick: int, samples: ComplexArray, good: BoolArray) -> Iterator[tuple[Window, Survey | None]]:
        """As `Detector.push`."""
        for window in self.mean.push(tick, samples, int(good.sum())):
            plan, long = self._wanted.plan, self.mean.long_spectra
            can_search, last = long and long.is_whole and good.sum() > 1, None
            if self._beams and not (can_search and self._beams.field.long is long):
                last, self._beams = self.finish(), None
            if plan and long and can_search and window.lofar and not self._beams:
                self._beams = _Beams(self._layout, self._wanted, plan, self.mean, long)
            with_beams, survey = self._beams.add_to(window, good) if self._beams else (window, None)
            yield with_beams, last or survey

    def finish(self) -> Survey | None:
        """The survey that was under way when the audio ended."""
        return self._beams.do_chores(1) if self._beams else None


class _Beams:
    def __init__(self, layout: Layout, wanted: Wanted, plan: Plan, mean: Detector, long: LongSpectra) -> None:
        self._layout, self._wanted, self._mean = layout, wanted, mean
        self.field = field = Field(plan.positions, plan.sound_speed, long)
        self._former = Beamformer(plan.positions, plan.sound_speed)
        self._lane = BeamLane(field, plan, _share(wanted.tuning, _FAN_SHARE).false_lines, wanted.numbers)
        self._lookout = Lookout(field, self._former, wanted.sources)
        self._painter: Painter | None = None
        self._envelopes = wanted.envelope_hz and Envelopes(field, wanted.envelope_hz)
        self._search_strides, self._search_s = SEARCH_EVERY * mean.long_strides, SEARCH_EVERY * long.step_s
        tuning = _share(wanted.tuning, _LISTENER_SHARE)
        self._listeners = Listeners(layout, tuning, wanted.numbers, mean, self._search_strides)
        self._chores: deque[Callable[[], Survey | None]] = deque()
        self._mean_lines = Lines([], [])
        self.record_db: RealArray | None = None
        self._record: Record  # these three pass from chore to chore of a survey
        self._sources: list[Sighting]
        self._picture: Picture

    def add_to(self, window: Window, good: BoolArray) -> tuple[Window, Survey | None]:
        strides_left = self._mean.long_strides - (window.tick + 1) % self._mean.long_strides
        self._mean_lines = window.lines or self._mean_lines
        if window.lofar:
            self._plan_chores(window.tick, good)
        is_busy = window.lofar and strides_left > 1  # with the long spectrum itself
        survey = None if is_busy else self.do_chores(strides_left)
        if not window.lines:
            return window, survey
        window_s = 1 / self._layout.cell_hz
        in_beams = self._heard(window.end_s)
        short = merging.short_lines(window.lines, self._listeners.look(window.tick), in_beams, window_s)
        in_beams = in_beams if "lofar" in self._wanted.tuning.methods else []
        return window._replace(lines=Lines(short, merging.long_lines(window.lines.long, in_beams, window_s))), survey

    def do_chores(self, strides_left: int) -> Survey | None:
        """One stride's share. The last chore of a search gives its survey."""
        made = [self._chores.popleft()() for _ in range(math.ceil(len(self._chores) / strides_left))]
        return next(filter(None, made), None)

    def _plan_chores(self, tick: int, good: BoolArray) -> None:
        end_s, lane = float((tick + 1) * self._layout.hop / self._layout.rate), self._lane
        is_search = (tick + 1) % self._search_strides == 0
        self._chores += [partial(self.field.renew, good, is_search), partial(lane.step, end_s, is_search)]
        if is_search:
            self._chores += [partial(lane.seek, fan, end_s) for fan in lane.fans]
            self._chores += [self._take_record, partial(self._find_sources, end_s), self._steer, self._paint]
            self._chores.append(partial(self._survey, end_s))

    def _heard(self, end_s: float) -> list[Measurement]:
        lines = self._mean.still_heard([line.long for line in self._lane.lines], end_s)
        return merging.without_echoes(lines, self._mean_lines)

    def _take_record(self) -> None:
        self._record = take_record(self.field, self._former)
        self.record_db = self._record.broadband_db

    def _find_sources(self, end_s: float) -> None:
        lines = [line for line in self._heard(end_s) if not self._wanted.ignored.covers(line.frequency_hz)]
        self._sources = self._lookout.look(end_s - self.field.long.window_s / 2, self._search_s, self._record, lines)

    def _steer(self) -> None:
        self._listeners.steer(self.field, self._sources, self.field.modes.over_noise_db(self._record.blocks))

    def _paint(self) -> None:
        self._painter = self._painter or Painter(self.field, self._former, self._lane)
        self._picture = self._painter.paint(self._record)

    def _survey(self, end_s: float) -> Survey:
        return Survey(
            end_s=end_s,
            span_s=self.field.long.window_s,
            step_s=self._search_s,
            good_channels=int(self.field.good.sum()),
            is_crowded=self._lane.is_full,
            picture=self._picture,
            sources=self._sources,
            envelope_hz=self._wanted.envelope_hz,
            envelopes=self._envelopes.of(self._sources, self._search_s) if self._envelopes else {},
        )


def _share(tuning: Tuning, share: float) -> Tuning:
    return replace(tuning, false_alarms=share * tuning.false_alarms)
