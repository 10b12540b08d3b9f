"""The direction of each track, and the bearing-time record."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import decibels
from hydrotone.algorithms.bearings import Beamformer, Direction, is_hum
from hydrotone.stream.core.kinds import BEARINGS, Bearings
from hydrotone.stream.core.message import Message
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import LOCATED, Cells, Tracks
from hydrotone.stream.stages.planning import positions_of


class DirectionStage(Stage):
    """A new track is located at once, and every track again with each `bearings`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._beamformer: Beamformer | None = None
        self._known: dict[int, Direction] = {}

    def process(self, message: Message[Tracks]) -> Iterator[Message[Any]]:
        body, window = message.body, message.body.window
        if self._beamformer is None:
            self._beamformer = Beamformer(positions_of(self.settings, window.channels), self.settings.sound_speed)
        for line, amplitudes in zip(body.lines, body.amplitudes, strict=True):
            if window.cells or line.track not in self._known:
                heard = line.frequency_hz, amplitudes, window.good
                self._known[line.track] = Direction() if is_hum(*heard) else self._beamformer.locate(*heard)
            direction = self._known[line.track]
            line.bearing_deg, line.elevation_deg = direction.bearing_deg, direction.elevation_deg
            line.ambiguity = direction.ambiguity
        if window.cells:
            self._known = {track: direction for track, direction in self._known.items() if track in body.alive}
            yield message.carrying(BEARINGS, _record(self._beamformer, body, window.cells))
        yield message.carrying(LOCATED, body)


def _record(former: Beamformer, tracks: Tracks, cells: Cells) -> Bearings:
    good = tracks.window.good
    heard = [(line.frequency_hz, each) for line, each in zip(tracks.lines, tracks.amplitudes, strict=True)]
    heard = [line for line in heard if not is_hum(*line, good)]
    narrowband = former.narrowband([hz for hz, _ in heard], [each for _, each in heard], good)
    if (record_db := tracks.window.record_db) is None:
        broadband_db = decibels(former.broadband(cells.frequency_hz, cells.spectra, good))
    else:
        former.remember_db(record_db)
        broadband_db = record_db - record_db.mean()
    return Bearings(
        broadband_db=broadband_db.astype(np.float32),
        narrowband_db=decibels(narrowband).astype(np.float32),
        first_deg=former.first_deg,
        step_deg=former.step_deg,
        axis=former.axis,
        mirror=former.mirror,
        alias_hz=former.alias_hz,
    )
