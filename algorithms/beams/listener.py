"""SBL on the adaptive beam of one source."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.fft import fft, fftfreq, ifft, next_fast_len

from hydrotone.algorithms.arrays import ComplexArray, RealArray
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.detect.detector import Detector, Tuning
from hydrotone.algorithms.detect.measurement import Measurement
from hydrotone.algorithms.detect.spectra import NOISE_SPECTRA
from hydrotone.algorithms.resample.layout import Layout

_ANYWHERE_RAD = 0.5  # the rms phase error of a line that is known only to lie in the beam


class Heard(NamedTuple):
    lines: list[Measurement]
    is_young: bool  # its noise model cannot yet tell a line from a ridge


def spectra_for_beams(audio: ComplexArray) -> ComplexArray:
    """Of the new samples and the window before them (samples by sub-bands by channels), for every `Listener`."""
    return np.asarray(fft(audio, next_fast_len(len(audio)), axis=0))


class Listener:
    """The beam is a filter of one window's length on each channel, so its lines are half a window late.

    It takes `count` samples at a time. New weights fade in over `fade` such pieces, or they would click.
    """

    def __init__(self, layout: Layout, tuning: Tuning, numbers: Iterator[int], count: int, fade: int) -> None:
        self._layout, self._count, self._fade = layout, count, fade
        self._detector = Detector(layout, 1, replace(tuning, methods=tuning.methods - {"lofar"}), numbers)
        self._delay = layout.size // 2
        self._responses: ComplexArray | None = None  # frequencies x sub-bands x channels x (old, new)
        self._faded = 0
        self._field: Field
        self._slowness: RealArray

    def steer(self, field: Field, slowness: RealArray) -> None:
        layout, size = self._layout, self._layout.size
        hz = np.add.outer(fftfreq(size, 1 / float(layout.rate)), layout.centres_hz)
        weights = field.weights(hz.ravel(), slowness).reshape(*hz.shape, -1)
        taps = np.roll(ifft(weights.conj() * field.scales, axis=0), self._delay, axis=0)
        # The middle half holds the delays across the array. Tapering the rest smooths the weights over frequency.
        edge = np.minimum(2 - abs(np.arange(size) - self._delay) * (4 / size), 1)
        taps *= (np.sin(np.pi / 2 * edge) ** 2 * math.sqrt(field.power_unit)).astype(np.float32)[:, None, None]
        new = fft(taps, next_fast_len(size + self._count), axis=0)
        self._responses = np.stack([new if self._responses is None else self._responses[..., 1], new], axis=-1)
        self._field, self._slowness, self._faded = field, slowness, 0

    def push(self, tick: int, spectra: ComplexArray) -> Heard:
        """The lines after the piece whose first stride has the number `tick`."""
        assert self._responses is not None
        size, count = self._layout.size, self._count
        old, new = ifft((spectra[:, :, None] @ self._responses)[:, :, 0], axis=0)[size : size + count].T
        share = np.minimum((self._faded * count + np.arange(count, dtype=np.float32)) / (self._fade * count), 1)
        self._faded += 1
        samples = old + (new - old) * np.sin(np.float32(np.pi / 2) * share) ** 2
        *_, last = None, *self._detector.push(tick, samples[..., None], 1)
        lines, long = last.lines.short if last and last.lines else [], self._detector.long_spectra
        return Heard([self._at_a_hydrophone(line) for line in lines], not long or long.count < NOISE_SPECTRA)

    def _at_a_hydrophone(self, line: Measurement) -> Measurement:
        field, hz = self._field, line.frequency_hz
        place = round((hz - field.long.first_hz) / field.long.step_hz)
        return replace(
            line,
            end_s=line.end_s - self._delay / float(self._layout.rate),
            snr=line.power / field.floor_at(place),
            beam_snr=line.snr,
            amplitudes=field.amplitudes(hz, self._slowness, _ANYWHERE_RAD)[None],
            arrival=field.arrival(hz, self._slowness),
        )
