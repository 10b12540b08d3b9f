"""From sub-bands to spectra, and to the lines that each window shows."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

from hydrotone.algorithms.beams.detector import ArrayDetector, Wanted
from hydrotone.algorithms.beams.envelope import envelope_band
from hydrotone.algorithms.beams.sources import SourceTracker
from hydrotone.algorithms.beams.survey import Survey
from hydrotone.algorithms.detect import detector
from hydrotone.algorithms.detect.measurement import Lines, Measurement
from hydrotone.algorithms.ignore import Ignored
from hydrotone.stream.core.kind import Kind
from hydrotone.stream.core.kinds import EVENTS, FFT, LOFAR, SBL, Spectrum, StreamEvent
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import Band, End
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import BEARINGS_S, CANDIDATES, SURVEYED, Candidates, Cells, Surveyed, Window
from hydrotone.stream.stages.pace import is_due, start_of
from hydrotone.stream.stages.planning import plan_beams, plan_layout
from hydrotone.stream.stages.scaling import SpectrumScale, mean_db


class CandidateStage(Stage):
    _search: "_Search | None" = None

    def process(self, message: Message[Band]) -> Iterator[Message[Any]]:
        self._search = self._search or _Search(self.settings, message)
        return self._search.push(message)

    def finish(self, end: Message[End]) -> Iterable[Message[Any]]:
        return self._search.finish() if self._search else ()


class _Search:
    """The stage's state, made once the first tap has told the layout."""

    def __init__(self, settings: Settings, first: Message[Band]) -> None:
        body = first.body
        self._settings = settings
        self._layout = layout = plan_layout(settings, (body.band_hz[0], body.band_hz[1]))
        methods = frozenset(settings.detector.split("+"))
        tuning = detector.Tuning(settings.integration, settings.iterations, methods, settings.false_alarms)
        plan = plan_beams(settings, body.channels, layout)
        envelope_hz = envelope_band((layout.low_hz, layout.high_hz), settings.demon_band) if settings.demon else None
        # Under one source starts in a second, so a stage that joins late or a chunk repeats no number.
        sources = SourceTracker(1 + math.floor(first.start_s))
        self._ignored = Ignored(settings.ignore)
        wanted = Wanted(len(body.channels), plan, tuning, envelope_hz, self._ignored, count(1), sources)
        self._new_detector = partial(ArrayDetector, layout, wanted)
        self._detector = self._new_detector()
        self._scale = SpectrumScale(settings, body.channels, layout)
        self._next_tick, self._last_tap = body.tick, first

    def push(self, tap: Message[Band]) -> Iterator[Message[Any]]:
        body = tap.body
        if body.tick > self._next_tick:
            yield from self.finish()
            self._detector = self._new_detector()  # no window, average or evidence spans a gap
            yield tap.derive(EVENTS, self._last_tap.end_s, tap.start_s, StreamEvent("gap"))
        self._next_tick, self._last_tap = body.tick + body.samples.shape[1] // self._layout.hop, tap
        self._scale.hear(tap)
        for window, survey in self._detector.push(body.tick, body.samples, body.good):
            if survey:
                yield _surveyed(tap, survey)
            yield from self._tell(tap, window)

    def finish(self) -> Iterator[Message[Surveyed]]:
        if survey := self._detector.finish():
            yield _surveyed(self._last_tap, survey)

    def _tell(self, tap: Message[Band], window: detector.Window) -> Iterator[Message[Any]]:
        settings, body, end_s, good_channels = self._settings, tap.body, window.end_s, int(tap.body.good.sum())
        yield self._spectrum(tap, SBL, end_s, window.sbl)
        yield self._spectrum(tap, FFT, end_s, window.fft)
        if window.lofar:
            yield self._spectrum(tap, LOFAR, round((window.tick + 1) * settings.stride, 9), window.lofar)
        cells = None
        if settings.array and is_due(end_s, settings, BEARINGS_S):
            cells = Cells(*self._detector.mean.whitened_spectra())
        band_hz, level_db = (self._layout.low_hz, self._layout.high_hz), mean_db(window.noise_power, good_channels)
        seen = Window(band_hz, body.channels, body.good, level_db, cells, self._detector.record_db)
        lines = window.lines and self._chosen(*(self._wanted(body, lane) for lane in window.lines))
        yield tap.derive(CANDIDATES, start_of(end_s, window.sbl.span_s), end_s, Candidates(seen, lines))

    def _wanted(self, body: Band, lines: list[Measurement]) -> list[Measurement]:
        return [line for line in lines if line.power > body.alias_power and not self._ignored.covers(line.frequency_hz)]

    def _chosen(self, short: list[Measurement], long: list[Measurement]) -> Lines:
        """The long lane does not bring back a line that --sources has left out."""
        if not (most := self._settings.sources):
            return Lines(short, long)
        short = sorted(short, key=lambda line: line.snr, reverse=True)
        for left_out in short[most:]:
            long = [line for line in long if abs(line.frequency_hz - left_out.frequency_hz) > self._layout.cell_hz / 2]
        return Lines(short[:most], long)

    def _spectrum(
        self, tap: Message[Band], kind: Kind[Spectrum], end_s: float, summed: detector.Spectrum
    ) -> Message[Spectrum]:
        start_s = start_of(end_s, summed.span_s)
        body = self._scale.spectrum(kind, start_s, end_s, summed.power, summed.floor, summed.step_hz)
        return tap.derive(kind, start_s, end_s, body)


def _surveyed(tap: Message[Band], survey: Survey) -> Message[Surveyed]:
    end_s, body = round(survey.end_s, 9), Surveyed(survey, tap.body.channels)
    return tap.derive(SURVEYED, start_of(end_s, survey.span_s), end_s, body)
