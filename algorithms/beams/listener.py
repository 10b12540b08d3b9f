"""SBL on the adaptive beams of the few sources that need it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.fft import fft, fftfreq, ifft, next_fast_len

from hydrotone.algorithms.arrays import ComplexArray, RealArray
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.plan import MOST_LISTENERS
from hydrotone.algorithms.beams.survey import Sighting
from hydrotone.algorithms.detect.detector import Detector, Tuning
from hydrotone.algorithms.detect.measurement import Measurement
from hydrotone.algorithms.detect.spectra import NOISE_SPECTRA
from hydrotone.algorithms.resample.layout import Layout

_SHORT_SNR = 4.0  # in 1 Hz: about the least that short windows of one channel can prove
_WORTH_A_BEAM_DB = 3.0
_ANYWHERE_RAD = 0.5  # the rms phase error of a line that is known only to lie in the beam


class Heard(NamedTuple):
    lines: list[Measurement]
    is_young: bool  # its noise model cannot yet tell a line from a ridge


class Listeners:
    """`mean` is the detector of the mean over the channels. They are steered anew every `steered_strides`."""

    def __init__(
        self, layout: Layout, tuning: Tuning, numbers: Iterator[int], mean: Detector, steered_strides: int
    ) -> None:
        self._layout, self._mean, self._has_short_lane = layout, mean, tuning.methods != {"lofar"}
        pieces = mean.look_strides * layout.hop, steered_strides // mean.look_strides
        self._new_listener = partial(Listener, layout, tuning, numbers, *pieces)
        self._listeners: dict[int, Listener] = {}  # by source

    def steer(self, field: Field, sources: list[Sighting], mean_db: float) -> None:
        """Of the sources that need SBL alike, one that has it keeps it. `mean_db` is `Modes.over_noise_db`."""
        before, mean_db = self._listeners, mean_db + 10 * math.log10(field.good.sum())
        needs = {source.number: _need(source, mean_db, source.number in before) for source in sources}
        sources = [source for source in sources if needs[source.number] and self._has_short_lane]
        sources.sort(key=lambda source: (-needs[source.number], source.number not in before, -source.snr_db))
        self._listeners = {}
        for source in sources[:MOST_LISTENERS]:
            self._listeners[source.number] = listener = before.get(source.number) or self._new_listener()
            listener.steer(field, source.slowness)

    def look(self, tick: int) -> list[Heard]:
        """Call at each of the mean's looks, with the number of its stride."""
        if not self._listeners:
            return []
        strides = self._mean.look_strides
        audio = self._mean.audio.last(self._layout.size + strides * self._layout.hop)
        spectra = fft(audio, next_fast_len(len(audio)), axis=0)
        return [each.push(tick + 1 - strides, spectra) for each in self._listeners.values()]


def _need(source: Sighting, mean_db: float, has_it: bool) -> int:
    """2 if short windows could hear one of its lines only in a beam, and 1 if its beam is quieter than the mean.

    `mean_db` is the noise in the mean, over that in a quiet beam. One that has SBL keeps it down to half the bounds.
    """
    slack = 2 if has_it else 1
    if any(line.snr < _SHORT_SNR * slack and (line.beam_snr or 0) > _SHORT_SNR / slack for line in source.lines):
        return 2
    return int(source.is_broadband and mean_db - source.snr_db > _WORTH_A_BEAM_DB / slack)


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
        """The lines after the piece whose first stride has the number `tick`.

        `spectra` are of its samples and the window before them: frequencies by sub-bands by channels.
        """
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
