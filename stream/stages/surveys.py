"""Publishes what the beams show round the array."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import decibels
from hydrotone.algorithms.beams.lane import MOST_LINES
from hydrotone.algorithms.beams.survey import Picture, Sighting
from hydrotone.algorithms.demon.envelope import Envelope
from hydrotone.stream.core.kinds import BEAMS, SOURCES, Beams, Source, Sources
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.calibration import FULL_SCALE, MICROPASCAL, Calibration, read_calibration
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import SOURCE_ENVELOPE, SourceEnvelope, Surveyed
from hydrotone.stream.stages.pace import start_of
from hydrotone.stream.stages.scaling import mean_db

log = logging.getLogger(__name__)

_CROWDED = (
    f"the beams follow {MOST_LINES} lines, which is their limit, so a further one is found only if the mean over the "
    "channels hears it: narrow --band"
)


class SurveyStage(Stage):
    _channels: list[int] | None = None
    _calibration: Calibration | None = None
    _has_warned = False

    def process(self, message: Message[Surveyed]) -> Iterator[Message[Any]]:
        survey = message.body.survey
        if self._channels is None:
            self._channels = message.body.channels
            self._calibration = read_calibration(self.settings, self._channels)
        if survey.is_crowded and not self._has_warned:
            self._has_warned = True
            log.warning("%s", _CROWDED)
        yield message.carrying(BEAMS, self._beams(survey.picture, survey.good_channels))
        yield message.carrying(SOURCES, Sources([_source(each, survey.good_channels) for each in survey.sources]))
        end_s = start_of(message.end_s, survey.envelope_lag_s)
        for each in survey.sources:
            if survey.envelope_hz and each.number in survey.envelopes:
                heard = survey.envelopes[each.number], Envelope.rate, list(survey.envelope_hz)
                body = SourceEnvelope(*heard, each.number, each.bearing_deg, each.elevation_deg)
                yield message.derive(SOURCE_ENVELOPE, start_of(end_s, survey.step_s), end_s, body)

    def _beams(self, picture: Picture, good_channels: int) -> Beams:
        """A beam takes the mean of the channels' calibrations."""
        frequency_hz = picture.first_hz + picture.step_hz * np.arange(picture.power.shape[1])
        gain = self._calibration.gains(frequency_hz).mean(axis=0) if self._calibration else 1.0
        return Beams(
            decibels((picture.power * (gain / good_channels)).astype(np.float32)),
            len(picture.power),
            *picture[1:],
            MICROPASCAL if self._calibration else FULL_SCALE,
        )


def _source(seen: Sighting, good_channels: int) -> Source:
    level_db = mean_db(seen.power, good_channels)
    return Source(seen.number, seen.bearing_deg, seen.elevation_deg, seen.snr_db, level_db, len(seen.lines))
