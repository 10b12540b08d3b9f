"""From lines, DEMON spectra and an array's sources to each vessel's passage."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from hydrotone.algorithms.demon import Modulation, Rates
from hydrotone.algorithms.vessels.lines import Tonal
from hydrotone.algorithms.vessels.recognition import Match, recognise
from hydrotone.algorithms.vessels.roster import Told
from hydrotone.algorithms.vessels.watch import Vessels
from hydrotone.stream.core.clock import Clock
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kinds import EVENTS, PASSAGES, PassageEvent, Sources, Tonals
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import End
from hydrotone.stream.inputs.library import Library
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import Rhythm
from hydrotone.stream.stages.pace import is_due, late_number

log = logging.getLogger(__name__)

PERIOD_S = 1.0
_CLOCK_READINGS = 1000  # an end is told within five minutes, so it is among these
_RHYTHM_LAG_S = 2.0  # a hydrophone's comes by then, however the audio was split; a source's keeps step with the lines
_USUAL_ERROR_HZ = 0.03  # for a line that gives none
_MOST_WAITING = 1000
_NAMING_S = 30.0  # from one search of the library to the next, while a vessel passes

Memory = tuple[Vessels, Clock, float]


class VesselStage(Stage):
    """It looks at the first window of each second only, so that the stored rows of an archive job serve as well."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._vessels, self._clock, self._heard_s = Vessels(1, settings.sound_speed), Clock(_CLOCK_READINGS), 0.0
        self._utc: float | None = None
        self._rhythms: deque[Message[Rhythm]] = deque(maxlen=_MOST_WAITING)
        self._library = settings.library and Library(settings.library)
        self._matches: dict[int, tuple[float, Match | None]] = {}  # by vessel, with when it was sought

    def process(self, message: Message[Tonals | Rhythm | Sources]) -> Iterator[Message[PassageEvent]]:
        body = message.body
        if isinstance(body, Rhythm):
            self._rhythms.append(message)  # type: ignore[arg-type]
        elif isinstance(body, Sources):
            located = {s.source: (s.snr_db, s.bearing_deg) for s in body.sources if s.bearing_deg is not None}
            self._vessels.hear_sources((message.start_s + message.end_s) / 2, located)
        else:
            yield from self._tell(self._hear_lines(message, body), message)

    def finish(self, end: Message[End]) -> Iterator[Message[PassageEvent]]:
        self._clock.read(self._heard_s, self._utc)
        self._hear_rhythms(self._heard_s + _RHYTHM_LAG_S)
        return self._tell(self._vessels.finish(self._heard_s), end)

    def remember(self) -> Memory:
        return self._vessels, self._clock, self._heard_s

    def resume(self, memory: Memory | None, time_s: float) -> None:
        if memory:
            self._vessels, self._clock, self._heard_s = memory
        else:
            self._vessels = Vessels(late_number(time_s, self.settings), self.settings.sound_speed)

    def _hear_lines(self, message: Message[Any], body: Tonals) -> list[Told]:
        told = []
        if message.end_s - self._heard_s > 1.5 * max(self.settings.stride, PERIOD_S * (not self.settings.loop)):
            self._hear_rhythms(self._heard_s + _RHYTHM_LAG_S)  # those from before the gap
            told = self._vessels.hear_gap(self._heard_s, message.end_s, repeats=self.settings.loop)
        self._heard_s, self._utc = message.end_s, message.utc
        if is_due(message.end_s, self.settings, PERIOD_S):
            self._clock.read(message.end_s, message.utc)
            self._hear_rhythms(message.end_s - _RHYTHM_LAG_S)
            calibration_db = _difference(body.broadband_db_re_1upa, body.broadband_db)
            told += self._vessels.update(message.end_s, [*map(_tonal, body.lines)], body.broadband_db, calibration_db)
        return told

    def _hear_rhythms(self, until_s: float) -> None:
        due = [message for message in self._rhythms if message.end_s <= until_s]
        self._rhythms = deque((message for message in self._rhythms if message.end_s > until_s), _MOST_WAITING)
        for message in sorted(due, key=lambda each: (each.end_s, each.body.source or 0)):
            body = message.body
            spectrum = Modulation.of(body.power, body.floor, body.step_hz, message.end_s - message.start_s)
            rates = Rates(body.shaft_hz, body.blade_hz, body.blades)
            self._vessels.hear_modulation(body.source, (message.start_s, message.end_s), spectrum, rates)

    def _tell(self, told: Iterable[Told], cause: Message[Any]) -> Iterator[Message[PassageEvent]]:
        for each in told:
            facts = dict(vars(each.facts))
            start_s, end_s = facts.pop("start_s"), facts.pop("end_s")
            name, score = self._match(each) or (None, None)
            body = PassageEvent(each.event, **facts, match=name, match_score=score)
            kind = PASSAGES if each.event == "vessel_update" else EVENTS
            yield Message(kind.name, cause.run, start_s, end_s, self._clock.utc_at(end_s), cause.captured, body)

    def _match(self, told: Told) -> Match | None:
        """The library is read each time, so that a name which is added during a run is used at once."""
        if not self._library:
            return None
        sought_s, match = self._matches.pop(told.facts.vessel, (-_NAMING_S, None))
        if told.event != "vessel_update" or self._heard_s - sought_s >= _NAMING_S:
            try:
                sought_s, match = self._heard_s, recognise(told.facts.signature, self._library.signatures())
            except UserError as error:  # it was there at the start, and the watch must go on
                log.warning("%s", error)
        if told.event != "vessel_end":
            self._matches[told.facts.vessel] = sought_s, match
        return match


def _tonal(line: Detection) -> Tonal:
    return Tonal(
        line.track,
        (line.start_s + line.end_s) / 2,
        line.frequency_hz,
        line.frequency_error_hz or _USUAL_ERROR_HZ,
        line.level_db,
        line.snr_db,
        line.family,
        line.fundamental_hz,
        line.sure_bearing_deg,
        _difference(line.level_db_re_1upa, line.level_db),
    )


def _difference(calibrated_db: float | None, level_db: float) -> float | None:
    return None if calibrated_db is None else calibrated_db - level_db
