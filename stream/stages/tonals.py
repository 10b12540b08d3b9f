"""Calibrates the lines, and publishes them."""

import math
from collections.abc import Iterator

import numpy as np

from hydrotone.stream.core.kinds import TONALS, Tonals
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.calibration import Calibration, read_calibration
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import Tracks

_FLAT_DB = 2.0  # a hydrophone's sensitivity is seldom known better


class TonalStage(Stage):
    _channels: list[int] | None = None
    _calibration: Calibration | None = None
    _flat_db: float | None = None

    def process(self, message: Message[Tracks]) -> Iterator[Message[Tonals]]:
        body = message.body
        if self._channels is None:
            self._channels = body.window.channels
            self._calibration = read_calibration(self.settings, self._channels)
            if self._calibration:
                self._flat_db = _flat_offset_db(self._calibration, body.window.band_hz)
        if self._calibration and body.lines:
            _calibrate(body, self._calibration)
        level_db = body.window.broadband_db
        calibrated_db = None if self._flat_db is None else level_db + self._flat_db
        yield message.carrying(TONALS, Tonals(body.lines, level_db, calibrated_db))


def _flat_offset_db(calibration: Calibration, band_hz: tuple[float, float]) -> float | None:
    """None unless one figure holds for the whole band and every channel."""
    offsets_db = calibration.offsets_db(np.linspace(*band_hz, 50)[1:])
    return float(offsets_db.mean()) if np.ptp(offsets_db) <= _FLAT_DB else None


def _calibrate(tracks: Tracks, calibration: Calibration) -> None:
    """Each channel's gain counts by that channel's share of the line."""
    offsets_db = calibration.offsets_db([line.frequency_hz for line in tracks.lines]).T
    for line, amplitudes, offset_db in zip(tracks.lines, tracks.amplitudes, offsets_db, strict=True):
        if calibration.is_uniform:
            line.level_db_re_1upa = line.level_db + float(offset_db[0])
        else:
            shares = (abs(amplitudes.astype(complex)) ** 2).sum(axis=0) * tracks.window.good + 1e-300
            line.level_db_re_1upa = line.level_db + 10 * math.log10(np.average(10 ** (offset_db / 10), weights=shares))
