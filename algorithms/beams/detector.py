"""The detector on the mean over the channels, and on beams."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, RealArray
from hydrotone.algorithms.beams import merging
from hydrotone.algorithms.beams.envelope import BeamEnvelope
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.lane import BeamLane
from hydrotone.algorithms.beams.listener import Listener, spectra_for_beams
from hydrotone.algorithms.beams.lookout import Lookout
from hydrotone.algorithms.beams.picture import Painter
from hydrotone.algorithms.beams.plan import MOST_LISTENERS, Plan
from hydrotone.algorithms.beams.record import take_record
from hydrotone.algorithms.beams.sources import SourceTracker
from hydrotone.algorithms.beams.survey import Sighting, Survey
from hydrotone.algorithms.bearings import Beamformer
from hydrotone.algorithms.detect.detector import Detector, Tuning, Window
from hydrotone.algorithms.detect.lofar import LongSpectra
from hydrotone.algorithms.detect.measurement import Lines, Measurement
from hydrotone.algorithms.ignore import Ignored
from hydrotone.algorithms.resample.layout import Layout

_MOST_ENVELOPES = 8
_SURVEY_STEPS = 2  # of the long lane. Its windows overlap so much that more would tell nothing new
# The false alarms are shared out: half to the mean, and a quarter each to the fan and to all the steered beams.
_MEAN_SHARE, _FAN_SHARE, _LISTENER_SHARE = 0.5, 0.25, 0.25 / MOST_LISTENERS
_SHORT_SNR = 4.0  # in 1 Hz: about the least that short windows of one channel can prove
_WORTH_A_BEAM_DB = 3.0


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
            if not (plan and long and long.is_whole and good.sum() > 1):
                self._beams = None
            elif window.lofar and not (self._beams and self._beams.field.long is long):
                self._beams = _Beams(self._layout, self._wanted, plan, self.mean, long)
            yield self._beams.add_to(window, good) if self._beams and window.lines else (window, None)


class _Beams:
    def __init__(self, layout: Layout, wanted: Wanted, plan: Plan, mean: Detector, long: LongSpectra) -> None:
        self._layout, self._wanted, self._mean = layout, wanted, mean
        self.record_db: RealArray | None = None
        self.field = Field(plan.positions, plan.sound_speed, long)
        self._former = Beamformer(plan.positions, plan.sound_speed)
        self._lane = BeamLane(self.field, plan, _share(wanted.tuning, _FAN_SHARE).false_lines, wanted.numbers)
        self._lookout = Lookout(self.field, self._former, wanted.sources)
        self._painter: Painter | None = None
        self._listeners: dict[int, Listener] = {}
        self._envelopes: dict[int, BeamEnvelope] = {}
        self._survey_strides = _SURVEY_STEPS * mean.long_strides

    def add_to(self, window: Window, good: BoolArray) -> tuple[Window, Survey | None]:
        assert window.lines
        layout, mean, survey = self._layout, self._mean, None
        end_s = float((window.tick + 1) * layout.hop / layout.rate)  # of the long window
        if window.lofar:
            self.field.renew(good)
            self._lane.step(end_s)
        in_beams = mean.still_heard([line.long for line in self._lane.lines], window.end_s)
        in_beams = merging.without_echoes(in_beams, window.lines)
        if window.lofar and (window.tick + 1) % self._survey_strides == 0:
            survey = self._survey(end_s, in_beams)
        steered = []
        if self._listeners:
            spectra = spectra_for_beams(mean.audio.last(layout.size + mean.look_strides * layout.hop))
            steered = [each.push(window.tick + 1 - mean.look_strides, spectra) for each in self._listeners.values()]
        short = merging.short_lines(window.lines, steered, in_beams, 1 / layout.cell_hz)
        in_beams = in_beams if "lofar" in self._wanted.tuning.methods else []
        long = merging.long_lines(window.lines.long, in_beams, 1 / layout.cell_hz)
        return window._replace(lines=Lines(short, long)), survey

    def _survey(self, end_s: float, lines: list[Measurement]) -> Survey:
        field, long = self.field, self.field.long
        step_s = _SURVEY_STEPS * long.step_s
        lines = [line for line in lines if not self._wanted.ignored.covers(line.frequency_hz)]
        record = take_record(field, self._former)
        self.record_db = record.broadband_db
        sources = self._lookout.look(end_s - long.window_s / 2, step_s, record, lines)
        self._painter = self._painter or Painter(field, self._former, self._lane)
        self._steer(sources, field.modes.over_noise_db(record.blocks))
        picture, envelopes = self._painter.paint(record), self._envelopes_of(sources, step_s)
        return Survey(long.window_s, step_s, picture, sources, self._wanted.envelope_hz, envelopes)

    def _steer(self, sources: list[Sighting], mean_db: float) -> None:
        """Give SBL to the sources that need it most. Of those that need it alike, one that has it keeps it."""
        layout, mean, tuning = self._layout, self._mean, _share(self._wanted.tuning, _LISTENER_SHARE)
        mean_db += 10 * np.log10(self.field.good.sum())
        needs = {source.number: _need(source, mean_db, source.number in self._listeners) for source in sources}
        sources = [source for source in sources if needs[source.number] and tuning.methods != {"lofar"}]
        sources.sort(key=lambda source: (-needs[source.number], source.number not in self._listeners, -source.snr_db))
        pieces = mean.look_strides * layout.hop, self._survey_strides // mean.look_strides
        before, self._listeners = self._listeners, {}
        for source in sources[:MOST_LISTENERS]:
            listener = before.get(source.number) or Listener(layout, tuning, self._wanted.numbers, *pieces)
            listener.steer(self.field, source.slowness)
            self._listeners[source.number] = listener

    def _envelopes_of(self, sources: list[Sighting], seconds: float) -> dict[int, RealArray]:
        if not (band_hz := self._wanted.envelope_hz):
            return {}
        heard = sorted((each for each in sources if not each.is_hidden), key=lambda each: -each.snr_db)
        heard, before = heard[:_MOST_ENVELOPES], self._envelopes
        self._envelopes = {each.number: before.get(each.number) or BeamEnvelope(self.field, band_hz) for each in heard}
        return {each.number: self._envelopes[each.number].middle(each.slowness, seconds) for each in heard}


def _need(source: Sighting, mean_db: float, has_it: bool) -> int:
    """2 if short windows could hear one of its lines only in a beam, and 1 if its beam is quieter than the mean.

    `mean_db` is the noise in the mean, over that in a quiet beam. One that has SBL keeps it down to half the bounds.
    """
    slack = 2 if has_it else 1
    if any(line.snr < _SHORT_SNR * slack and (line.beam_snr or 0) > _SHORT_SNR / slack for line in source.lines):
        return 2
    return int(source.is_broadband and mean_db - source.snr_db > _WORTH_A_BEAM_DB / slack)


def _share(tuning: Tuning, share: float) -> Tuning:
    return replace(tuning, false_alarms=share * tuning.false_alarms)
