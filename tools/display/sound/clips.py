"""Audio for the ear: one channel or a beam, in one band, at some speed."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import soundfile

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.audible import audible, margin_s
from hydrotone.stream.core.errors import UserError
from hydrotone.tools.display.questions import Listening
from hydrotone.tools.display.sound.base import Sound, Stretch

RATE = 48_000
MAX_SAVED_S, MAX_SAVED_AUDIO_S = 600, 7200  # of playing, and of the run

_TOP_HZ = 20_000  # of what is played
_PIECE_S = 2.0  # of playing
_PIECE_VALUES = 8e6  # that are read for one piece, over all channels
_LEAST_PIECE_S = 0.25
_SLIVER_S = 1e-3
_SAVED_PEAK = 0.9


class Array(NamedTuple):
    positions: RealArray  # input channels by 3
    sound_speed: float


class Piece(NamedTuple):
    start_s: float
    end_s: float
    samples: RealArray  # at RATE


class Listener:
    """`sounds` hold the audio of one run, the best first. `used` are the channels that were analysed, if not all."""

    def __init__(self, sounds: Sequence[Sound], array: Array | None, used: Sequence[int] | None) -> None:
        self._sounds, self._array, self._used = sounds, array, used

    def offer(self, time_s: float) -> dict[str, Any]:
        """What there is to choose from. The channels that were analysed come first."""
        _, stretch = self._earliest(time_s) or self._earliest(0) or (None, None)
        if not stretch:
            raise UserError("no audio of this run is at hand: only its recordings, or --record-audio, can be played")
        channels = sorted(stretch.channels, key=lambda channel: channel not in (self._used or ()))
        return {"channels": channels, "beams": bool(self._array) and len(stretch.channels) > 1}

    def piece(self, order: Listening) -> Piece | None:
        """The first seconds of what is ordered, from where there is audio. None if there is none, or none yet."""
        sound, stretch = self._earliest(order.start_s) or (None, None)
        if not sound or not stretch:
            return None
        band_hz = _band_hz(order, stretch)
        start_s, spare_s = max(order.start_s, stretch.start_s), margin_s(band_hz)
        affordable_s = max(_PIECE_VALUES / stretch.rate_hz / len(stretch.channels), _LEAST_PIECE_S)
        steady_s = max(order.path_step_s, _PIECE_S)
        end_s = min(start_s + min(_PIECE_S * order.speed, affordable_s, steady_s), stretch.end_s)
        if order.end_s is not None:
            end_s = min(end_s, order.end_s)
        elif not sound.stretch_from(stretch.end_s + _SLIVER_S):  # the audio that the filter needs is still to come
            end_s = min(end_s, stretch.end_s - spare_s)
        if end_s - start_s < (_LEAST_PIECE_S if order.end_s is None else _SLIVER_S):
            return None
        step_s = order.speed / RATE
        times_s = start_s + step_s * np.arange(np.ceil((end_s - start_s) / step_s))
        order = order.steered_at((start_s + end_s) / 2)
        first_s, samples = self._mixed(sound, stretch, order, start_s - spare_s, end_s + spare_s)
        heard = audible(samples, stretch.rate_hz, first_s, band_hz, times_s, stretch.offset_hz)
        return Piece(start_s, float(times_s[-1] + step_s), heard)

    def clip(self, order: Listening) -> bytes:
        """A WAV file of all that is ordered, without its gaps, and as loud as fits."""
        self._check_length(order)
        if not (parts := [piece.samples for piece in self._pieces(order)]):
            raise UserError("there is no audio in this view")
        samples, wav = np.concatenate(parts), io.BytesIO()
        samples *= _SAVED_PEAK / max(float(np.abs(samples).max()), 1e-20)
        soundfile.write(wav, samples, RATE, "PCM_24", format="WAV")
        return wav.getvalue()

    def _check_length(self, order: Listening) -> None:
        time_s, end_s = order.start_s, np.inf if order.end_s is None else order.end_s
        most_s = min(MAX_SAVED_S * order.speed, MAX_SAVED_AUDIO_S)
        left_s = float(most_s)
        while time_s < end_s and (found := self._earliest(time_s)):
            left_s -= max(min(found[1].end_s, end_s) - max(found[1].start_s, time_s), 0)
            time_s = found[1].end_s
            if left_s < 0:
                cure = "show less time" + ", or play faster" * (most_s < MAX_SAVED_AUDIO_S)
                raise UserError(f"at this speed a clip holds at most {most_s // 60} minutes of audio: {cure}")

    def _pieces(self, order: Listening) -> Iterator[Piece]:
        while (order.end_s is None or order.start_s + _SLIVER_S < order.end_s) and (piece := self.piece(order)):
            yield piece
            order = order.model_copy(update={"start_s": piece.end_s})

    def _earliest(self, time_s: float) -> tuple[Sound, Stretch] | None:
        """The audio that comes soonest after this time. A fault counts only if no other sound has that time."""
        found, fault = [], None
        for sound in self._sounds:
            try:
                if stretch := sound.stretch_from(time_s + _SLIVER_S):
                    found.append((sound, stretch))
            except UserError as error:
                fault = error
        if fault and not found:
            raise fault
        return min(found, key=lambda pair: max(pair[1].start_s, time_s + _SLIVER_S), default=None)

    def _mixed(
        self, sound: Sound, stretch: Stretch, order: Listening, start_s: float, end_s: float
    ) -> tuple[float, RealArray]:
        """The time of the first sample, and the channel or the beam. It is silent where there is no audio."""
        rate_hz = stretch.rate_hz
        first_s = stretch.start_s + round((start_s - stretch.start_s) * rate_hz) / rate_hz
        steered = (order.bearing_deg, order.elevation_deg) != (None, None)
        columns = _columns(stretch.channels, self._used if steered or not order.channel else [order.channel])
        samples = np.zeros((round((end_s - start_s) * rate_hz), len(columns)), np.float32)
        filled = np.zeros(len(samples), bool)
        for time_s, block in sound.blocks(start_s, end_s):
            at = round((time_s - first_s) * rate_hz)
            part = block[max(-at, 0) : max(len(samples) - at, 0), columns]
            samples[max(at, 0) :][: len(part)] = np.nan_to_num(part, posinf=0, neginf=0)
            filled[max(at, 0) :][: len(part)] = True
        if filled.any():  # an offset would make a thump where the audio begins and ends
            samples[filled] -= samples[filled].mean(axis=0, dtype=float)
        sounding = np.ptp(samples, axis=0) > 0
        if not steered or sounding.sum() < 2:
            return first_s, samples[:, sounding.argmax()]
        if not self._array:
            raise UserError("the array's positions are not at hand: give them with `view --array`")
        from hydrotone.algorithms.bearings import Beam  # loads Numba

        positions = self._array.positions[np.asarray(stretch.channels)[columns] - 1]
        beam = Beam(positions, self._array.sound_speed, rate_hz, stretch.offset_hz)
        beam.steer(order.bearing_deg, order.elevation_deg, sounding)
        return first_s, beam.push(np.pad(samples, ((0, beam.delay), (0, 0))))


def _columns(channels: list[int], wanted: Sequence[int] | None) -> list[int]:
    """A lone column is the one good channel that was kept, whatever its number."""
    columns = [
        column for column, channel in enumerate(channels) if not wanted or channel in wanted or len(channels) == 1
    ]
    if not columns:
        raise UserError(f"channel {wanted and wanted[0]} is not in the audio that is at hand")
    return columns


def _band_hz(order: Listening, stretch: Stretch) -> tuple[float, float]:
    low_hz, high_hz = (order.band.low, order.band.high) if order.band else (0.0, np.inf)
    if low_hz * order.speed >= _TOP_HZ:
        raise UserError(f"at this speed the band would lie above {_TOP_HZ // 1000} kHz: play slower, or zoom lower")
    return low_hz, min(high_hz, _TOP_HZ / order.speed, max(stretch.offset_hz + stretch.rate_hz / 2, low_hz + 1))
