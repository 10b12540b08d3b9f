"""One streaming FIR stage: shift in frequency, low-pass, and change the rate by any ratio."""

import math
from fractions import Fraction

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

ALIAS_SHARE = 1e-10  # of the input's power, the most that leaks through: -100 dB
STOP_DB = 108.0  # Kaiser's formulas promise a little more than they give
_PHASES_PER_CYCLE = 2200  # keeps the error of interpolating between two phases near -120 dB
_VECTOR_COLUMNS = 12  # from here on it is quicker to vectorise over columns than over taps
_MIXED_AT_ONCE = 64  # samples


def exact(value: float | Fraction) -> Fraction:
    """A rate or duration as the ratio that was meant: 3276.8 is 16384/5."""
    return value if isinstance(value, Fraction) else Fraction(value).limit_denominator(10**6)


class Resampler:
    """Keeps `shift_hz` +- `pass_hz`, moved to 0 Hz, and rejects what lies beyond `stop_hz`.

    Output sample k stands for the time k / rate_out, as input sample n does for n / rate_in, so there is no delay in
    the time axis; an output only appears `delay_s` late. The first input is sample `start`. The signal is mirrored
    at both ends, so that an offset makes no step there. Any split into blocks gives the same output, bit for bit.
    Samples are float32, or complex64 if the input is complex or shifted.
    """

    def __init__(
        self,
        rate_in: float | Fraction,
        rate_out: float | Fraction,
        pass_hz: float,
        stop_hz: float,
        columns: int,
        shift_hz: float = 0.0,
        start: int = 0,
    ) -> None:
        if not 0 < pass_hz < stop_hz:
            raise ValueError(f"the filter needs 0 < pass_hz < stop_hz; got {pass_hz} and {stop_hz}")
        self.rate = exact(rate_out)
        self._step = exact(rate_in) / self.rate
        self._cycles = (Fraction(-shift_hz) / exact(rate_in)).limit_denominator(10**12)
        self._table = _design(float(pass_hz / rate_in), float(stop_hz / rate_in), self._step.denominator)
        self._reach = self._table.shape[1] // 2
        self.delay_s = float(self._reach / rate_in)
        self.first = self._next = math.ceil(start / self._step)
        self._held = np.empty((0, columns), np.complex64 if shift_hz else np.float32)
        self._received = start
        self._mirrored = False

    def push(self, block: Array) -> Array:
        """The outputs that `block` (samples by columns) completes."""
        block = np.ascontiguousarray(block, np.complex64 if block.dtype.kind == "c" else np.float32)
        if self._cycles:
            turn, period = self._cycles.as_integer_ratio()
            done = self._received % _MIXED_AT_ONCE
            block = _mix(block, done, (self._received - done) * turn % period, turn % period, period)
        self._held = np.concatenate([self._held, block])
        self._received += len(block)
        if not self._mirrored and len(self._held) <= self._reach:
            return self._held[:0]
        return self._convolve(self._received)

    def finish(self) -> Array:
        """The outputs up to the end of the input. Nothing may be pushed afterwards."""
        if not len(self._held):
            return self._held
        self._mirror(0 if self._mirrored else self._reach, self._reach)
        return self._convolve(self._received + self._reach)

    def _mirror(self, before: int, after: int) -> None:
        self._held = np.pad(self._held, ((before, after), (0, 0)), "reflect")
        self._mirrored = True

    def _convolve(self, held_until: int) -> Array:
        if not self._mirrored:
            self._mirror(self._reach, 0)
        advance, period = self._step.as_integer_ratio()
        count = max(0, -((self._reach - held_until) * period // advance) - self._next)
        held = self._held
        out = np.empty((count, held.shape[1]), held.dtype)
        position = self._next * advance - (held_until - len(held) + self._reach - 1) * period
        _filter(held.view(np.float32), self._table, position, advance, period, out.view(np.float32))
        self._next += count
        self._held = held[-2 * self._reach :]
        return out


def _design(pass_cycles: float, stop_cycles: float, phases_needed: int) -> Array:
    """A Kaiser-windowed sinc, one row for each fractional delay from 0 to 1. Edges are in cycles a sample."""
    reach = math.ceil((STOP_DB - 8) / (2.285 * 2 * math.pi * (stop_cycles - pass_cycles)) / 2) + 1
    phases = min(phases_needed, math.ceil(_PHASES_PER_CYCLE * stop_cycles))
    lag = np.arange(1 - reach, reach + 1) - np.arange(phases + 1)[:, None] / phases
    shape = 0.1102 * (STOP_DB - 8.7)
    taper = (np.i0(shape * np.sqrt(1 - (lag / reach) ** 2)) - 1) / (np.i0(shape) - 1)
    width = pass_cycles + stop_cycles
    return np.asarray(width * np.sinc(width * lag) * taper, np.float32)


@kernel
def _mix(block: Array, done: int, phase: int, turn: int, period: int) -> Array:
    """Multiply by a phasor whose angle is kept in whole numbers, so that it is exact after weeks.

    Sines are slow, so only the first sample of each group takes one. `phase` is that of `done` samples before `block`.
    """
    within = np.ones(_MIXED_AT_ONCE, np.complex128)
    step = np.exp(2j * np.pi * turn / period)
    for n in range(1, _MIXED_AT_ONCE):
        within[n] = within[n - 1] * step
    out = np.empty(block.shape, np.complex64)
    for first in range(-done, len(block), _MIXED_AT_ONCE):
        start = np.exp(2j * np.pi * phase / period)
        for n in range(max(first, 0), min(first + _MIXED_AT_ONCE, len(block))):
            phasor = np.complex64(start * within[n - first])
            for c in range(block.shape[1]):
                out[n, c] = block[n, c] * phasor
        phase = (phase + turn * _MIXED_AT_ONCE) % period
    return out


@kernel
def _filter(held: Array, table: Array, position: int, advance: int, period: int, out: Array) -> None:
    """Output k applies the filter from row (position + k advance) / period of `held` on."""
    phases, length = len(table) - 1, table.shape[1]
    narrow = held.shape[1] < _VECTOR_COLUMNS
    columns = np.ascontiguousarray(held.T) if narrow else held
    blend = np.empty(length, np.float32)
    for k in range(len(out)):
        first, part = divmod(position + k * advance, period)
        phase, rest = divmod(part * phases, period)
        taps = table[phase]
        if rest:
            weight, later = np.float32(rest / period), table[phase + 1]
            for t in range(length):
                blend[t] = taps[t] + weight * (later[t] - taps[t])
            taps = blend
        if narrow:
            for c in range(len(columns)):
                out[k, c] = _dot(taps, columns[c, first:])
        else:
            _weigh_rows(taps, held[first:], out[k])


@kernel
def _dot(taps: Array, samples: Array) -> np.float32:
    total = np.float32(0)
    for t in range(len(taps)):
        total += taps[t] * samples[t]
    return total


@kernel
def _weigh_rows(taps: Array, rows: Array, total: Array) -> None:
    total[:] = 0
    whole = len(taps) // 4 * 4
    for t in range(0, whole, 4):  # four rows at a time spare most loads and stores of the total
        h0, h1, h2, h3 = taps[t], taps[t + 1], taps[t + 2], taps[t + 3]
        x0, x1, x2, x3 = rows[t], rows[t + 1], rows[t + 2], rows[t + 3]
        for c in range(len(total)):
            total[c] += h0 * x0[c] + h1 * x1[c] + h2 * x2[c] + h3 * x3[c]
    for t in range(whole, len(taps)):
        for c in range(len(total)):
            total[c] += taps[t] * rows[t, c]
