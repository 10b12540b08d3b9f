"""A beam on the strongest steady source, for RTFM."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hydrotone.algorithms.bearings import Beam
from hydrotone.stream.core.kinds import Tonals
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import WAVE, End, Wave
from hydrotone.stream.inputs.geometry import read_positions
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import BEAM

_LAG_S = 0.5  # audio is steered by lines this much older, so that it seldom waits for them
_PATIENCE_S = 10.0  # past one window, the longest that audio waits for lines that were lost
_STEADY_S = 2.0  # that a line must have lasted to be steered at, and led to take over
_TAKEOVER_DB = 3.0  # more than like lines scatter by
_HOLD_S = 5.0  # that the beam stays on a line that has faded


class Target:
    """The line to steer at. It changes only when it has gone, or when another has been clearly better for a while."""

    def __init__(self) -> None:
        self.line: Detection | None = None
        self._seen_s = self._led_s = 0.0

    def update(self, time_s: float, lines: list[Detection]) -> None:
        steady = {
            line.track: line
            for line in lines
            if (line.age_s or 0) >= _STEADY_S and (line.bearing_deg, line.elevation_deg) != (None, None)
        }
        best = max(steady.values(), key=_merit_db, default=None)
        if self.line and self.line.track in steady:
            self.line, self._seen_s = steady[self.line.track], time_s
        if not (self.line and best and _merit_db(best) > _merit_db(self.line) + _TAKEOVER_DB):
            self._led_s = time_s
        if not self.line or time_s - self._seen_s > _HOLD_S or time_s - self._led_s > _STEADY_S:
            self.line, self._seen_s, self._led_s = best, time_s, time_s


def _merit_db(line: Detection) -> float:
    """An alias suits its own frequency only, and would lose the source's other lines: it is the last resort."""
    return line.snr_db - (200 if line.ambiguity == "aliased" else 0)


class BeamStage(Stage):
    """Turns each `wave` of all channels into a `beam` of one, whose span has the beam's delay removed.

    Audio waits until the `tonals` that steer it have come, so the result does not depend on the order of arrival.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        assert settings.array is not None
        self._positions = read_positions(settings.array)
        self._waves: deque[Message[Wave]] = deque()
        self._tonals: deque[Message[Tonals]] = deque()
        self._target = Target()
        self._beam: Beam | None = None
        self._steering: tuple[object, ...] = ()
        self._column = 0
        self._first_s = self._heard_s = 0.0  # the span of unbroken audio that the beam has taken
        self._made = 0

    def process(self, message: Message[Any]) -> Iterator[Message[Wave]]:
        if isinstance(message.body, Wave):
            self._waves += _strides(message, self.settings.stride)
        else:
            self._tonals.append(message)
        return self._steer(everything=False)

    def finish(self, end: Message[End]) -> Iterator[Message[Wave]]:
        return self._steer(everything=True)

    def _steer(self, everything: bool) -> Iterator[Message[Wave]]:
        while self._waves and (everything or self._is_due(self._waves[0])):
            wave = self._waves.popleft()
            while self._tonals and self._tonals[0].end_s <= wave.start_s - _LAG_S:
                tonals = self._tonals.popleft()
                self._target.update(tonals.end_s, tonals.body.lines)
            yield from self._form(wave)

    def _is_due(self, wave: Message[Wave]) -> bool:
        if self._tonals and self._tonals[-1].end_s > wave.start_s - _LAG_S:
            return True
        return self._waves[-1].end_s - wave.end_s > self.settings.window + _PATIENCE_S

    def _form(self, wave: Message[Wave]) -> Iterator[Message[Wave]]:
        body, rate_hz = wave.body, wave.body.rate_hz
        if self._beam is None or abs(wave.start_s - self._heard_s) > 0.5 / rate_hz:
            positions = self._positions[np.asarray(body.channels) - 1]
            self._beam = Beam(positions, self.settings.sound_speed, rate_hz, body.offset_hz)
            self._first_s, self._made, self._steering = wave.start_s, 0, ()
        self._heard_s = wave.end_s

        channels, bearing_deg, elevation_deg = self._aim(self._beam, body)
        samples = self._beam.push(body.samples)
        if len(samples):
            start_s = self._first_s + self._made / rate_hz
            self._made += len(samples)
            beam = Wave(
                samples[:, None],
                rate_hz,
                body.offset_hz,
                body.band_hz,
                channels,
                np.ones(1, bool),
                bearing_deg,
                elevation_deg,
            )
            end_s = self._first_s + self._made / rate_hz
            yield wave.derive(BEAM, start_s, end_s, beam)

    def _aim(self, beam: Beam, body: Wave) -> tuple[list[int], float | None, float | None]:
        """Steer, or fall back on one channel, and return that channel or the direction."""
        good, line = body.good, self._target.line
        if line and np.count_nonzero(good) > 1:
            steering = (line.bearing_deg, line.elevation_deg, good.tobytes())
            if steering != self._steering:
                beam.steer(line.bearing_deg, line.elevation_deg, good)
            self._steering = steering
            return [], line.bearing_deg, line.elevation_deg
        if not good[self._column]:
            self._column = int(np.argmax(good))
        beam.listen(self._column)
        self._steering = ()
        return [body.channels[self._column]], None, None


def _strides(wave: Message[Wave], stride_s: float) -> Iterator[Message[Wave]]:
    """The beam is steered stride by stride, however many a tap holds."""
    body = wave.body
    hop = round(stride_s * body.rate_hz)
    for first in range(0, len(body.samples), hop):
        part = body.samples[first : first + hop]
        start_s, end_s = (round(wave.start_s + at / body.rate_hz, 9) for at in (first, first + len(part)))
        yield wave.derive(WAVE, start_s, end_s, replace(body, samples=part))
