"""Full-rate audio in, the taps of core/taps.py out. No tap is made that nothing takes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import ComplexArray, RealArray, decibels
from hydrotone.algorithms.demon.envelope import Envelope, cavitation_band
from hydrotone.algorithms.resample.bands import LowPass, SubBands, Wave
from hydrotone.algorithms.resample.fir import ALIAS_SHARE
from hydrotone.algorithms.resample.strides import Strides
from hydrotone.algorithms.screening.health import SPECTRUM_SAMPLES, ChannelHealth
from hydrotone.algorithms.screening.impulses import ImpulseLimiter
from hydrotone.stream.core import taps
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import Body, Kind
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.stages.limits import checked_channels, checked_layout
from hydrotone.stream.stages.planning import warn_of_missing_beams

_VERDICTS_A_SECOND = 4
_VERDICTS_TO_KNOW = 2


class Taps:
    def __init__(self, settings: Settings, rate: float, channels: int, run: str, with_wave: bool = False) -> None:
        self._settings, self._rate, self._run = settings, rate, run
        self._taken = Graph(settings).taken.union([taps.WAVE.name] * with_wave)
        self._channels = checked_channels(settings, channels)
        self._layout = checked_layout(settings, rate, self._channels)
        wants_envelope = taps.ENVELOPE.name in self._taken
        try:
            self._cavitation_hz = cavitation_band(rate, settings.demon_band) if wants_envelope else None
        except ValueError as error:
            raise UserError(f"--demon-band: {error}") from None
        self._wave_column = self._verdicts = 0
        self._unsent: list[tuple[int, ComplexArray]] = []
        self._first_tick: int | None = None
        self._block = Block(np.empty(0), 0)
        self._started = False
        self._restart(0)
        band_rate = float(self._low_pass.chain.rate)
        self._health = ChannelHealth(np.array(self._channels) - 1, rate, band_rate, all_wired=bool(settings.array))
        self.band_hz = [self._layout.low_hz, self._layout.high_hz]
        self.delay_s = self._low_pass.chain.delay_s + self._limiter.delay_s + self._sub_bands.delay_s
        self._shortest_s = math.ceil(self._layout.size / self._layout.hop) * settings.stride

    def warn(self) -> None:
        """Log what will not be analysed as a user may expect. Call it once in a run."""
        warn_of_missing_beams(self._settings, self._channels, self._layout)

    def check_length(self, seconds: float | None, what: str = "the audio") -> None:
        if seconds is not None and seconds < self._shortest_s - 1e-9:
            raise UserError(
                f"{what} is too short: {seconds:.3g} s is shorter than one window of {self._shortest_s:g} s. "
                "Give more audio, or a shorter --window"
            )

    def push(self, block: Block) -> list[Message[Any]]:
        """The taps that `block` completes. Samples from before the end of the last block are dropped."""
        messages = []
        if block.index > self._next:
            messages += self._flush()
            self._restart(block.index)
        self._block, self._started = block, True
        samples = block.samples[self._next - block.index :]
        while len(samples):
            # Verdicts fall on fixed samples, so that no result depends on how the audio was split.
            verdict = math.floor((self._next + 0.5) * _VERDICTS_A_SECOND / self._rate) + 1
            due = math.ceil(verdict * self._rate / _VERDICTS_A_SECOND - 0.5)
            piece, samples = np.split(samples, [due - self._next])
            self._next += len(piece)
            piece = self._health.mend(piece)
            messages += self._filter(piece, last=False)
            if taps.AUDIO.name in self._taken:
                messages.append(self._audio(piece))
            if self._next == due:
                self._health.judge()
                self._verdicts += 1
                if verdict % _VERDICTS_A_SECOND == 0:
                    messages.append(self._report_health())
        return messages

    def finish(self) -> list[Message[Any]]:
        end_s = self._next / self._rate
        return [*self._flush(), self._message(taps.END, end_s, end_s, taps.End())]

    def _restart(self, index: int) -> None:
        """Start the filters afresh at sample `index`, on the stream's own grid of strides."""
        layout, settings, count = self._layout, self._settings, len(self._channels)
        self._next = index
        self._low_pass = LowPass(self._rate, count, layout.top_hz, index)
        self._limiter = ImpulseLimiter(float(self._low_pass.chain.rate), count, self._low_pass.chain.first)
        self._sub_bands = SubBands(self._low_pass.chain, layout, layout.centres_hz)
        self._band_strides = Strides(layout.hop, self._sub_bands.firsts)
        band_hz = layout.low_hz, layout.high_hz
        self._wave = Wave(self._low_pass.chain, count if settings.array else 1, band_hz, settings.stride)
        self._wave_strides = Strides(self._wave.hop, [self._wave.first])
        self._envelope = Envelope(self._rate, count, self._cavitation_hz) if self._cavitation_hz else None
        if self._envelope:
            self._envelope_strides = Strides(math.ceil(settings.stride * self._envelope.rate), [0])
            self._envelope_start_s = index / self._rate

    def _flush(self) -> list[Message[Any]]:
        nothing = np.empty((0, len(self._channels)), np.float32)
        return list(self._filter(nothing, last=True)) if self._started else []

    def _filter(self, samples: RealArray, last: bool) -> Iterator[Message[Any]]:
        good = self._health.good
        low = self._low_pass.push(samples, last)
        self._health.listen(low)
        self._unsent += self._band_strides.push(self._sub_bands.push(self._limiter.push(low, good, last), last))
        # The first window needs half a second anyway, and by then a channel that was bad from the start is known.
        if self._unsent and (last or self._verdicts >= _VERDICTS_TO_KNOW):
            (ticks, strides), self._unsent = zip(*self._unsent, strict=True), []
            tick, bands = ticks[0], np.concatenate(strides, axis=1)
            self._first_tick = tick if self._first_tick is None else self._first_tick
            bands[..., ~good] = 0
            alias_power = self._health.loudest * ALIAS_SHARE
            band = taps.Band(bands, tick, self._first_tick, self.band_hz, self._channels, good, alias_power)
            yield self._stride(taps.BAND, tick, band, len(ticks))
        if taps.WAVE.name in self._taken:
            yield from self._waves(low, last)
        if self._envelope and not last:
            rate = self._envelope.rate
            for tick, (part,) in self._envelope_strides.push([self._envelope.push(samples, good)]):
                start_s, end_s = (self._envelope_start_s + n * len(part) / rate for n in (tick, tick + 1))
                envelope = taps.Envelope(part, float(rate), list(self._cavitation_hz or ()))
                yield self._message(taps.ENVELOPE, start_s, end_s, envelope)

    def _waves(self, low: RealArray, last: bool) -> Iterator[Message[Any]]:
        good = self._health.good
        if not good[self._wave_column]:
            self._wave_column = int(good.argmax())
        columns = slice(None) if self._settings.array else slice(self._wave_column, self._wave_column + 1)
        axes = float(self._wave.rate), self._wave.offset_hz, self.band_hz
        for tick, (wave,) in self._wave_strides.push([self._wave.push(low[:, columns], last)]):
            wave[:, ~good[columns]] = 0
            yield self._stride(taps.WAVE, tick, taps.Wave(wave, *axes, self._channels[columns], good[columns]))

    def _audio(self, piece: RealArray) -> Message[taps.Audio]:
        first = self._next - len(piece)
        audio = taps.Audio(piece, first, self._rate, self._channels, self._health.good)
        return self._message(taps.AUDIO, first / self._rate, self._next / self._rate, audio)

    def _report_health(self) -> Message[taps.Health]:
        health, end_s = self._health, self._next / self._rate
        rows = zip(self._channels, decibels(health.power).round(1).tolist(), health.flags, strict=True)
        level_db = decibels(health.input_density()).astype(np.float32)
        spectrum = taps.InputSpectrum(level_db, 0.0, self._rate / SPECTRUM_SAMPLES)
        body = taps.Health([taps.ChannelState(*row) for row in rows], spectrum)
        return self._message(taps.HEALTH, end_s - 1, end_s, body)

    def _stride(self, kind: Kind[Body], number: int, body: Body, count: int = 1) -> Message[Body]:
        start_s, end_s = (round(tick * self._settings.stride, 9) for tick in (number, number + count))
        return self._message(kind, start_s, end_s, body)

    def _message(self, kind: Kind[Body], start_s: float, end_s: float, body: Body) -> Message[Body]:
        block = self._block
        utc = None if block.utc is None else block.utc + end_s - block.index / self._rate
        return Message(kind.name, self._run, start_s, end_s, utc, block.captured, body)
