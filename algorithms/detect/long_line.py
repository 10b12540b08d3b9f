"""One line of the long lane, followed and measured from spectrum to spectrum."""

import math
from typing import NamedTuple

from hydrotone.algorithms.arrays import ComplexArray, RealArray
from hydrotone.algorithms.detect import profiles
from hydrotone.algorithms.detect.errors import HANN, error_cells
from hydrotone.algorithms.detect.evidence import Follower
from hydrotone.algorithms.detect.lofar import KEPT
from hydrotone.algorithms.detect.measurement import Measurement
from hydrotone.algorithms.detect.noise import COARSE
from hydrotone.algorithms.detect.spectra import LOOKS_A_SPECTRUM, Spectra

SPENT_CELLS = 12  # paths that end within 1.5 Hz of a proved one share most of its evidence
_LEVEL_LOOKS = 10.0  # a line is averaged until its power is known to one part in the root of this: 1.2 dB
_LEAST_SNR = 0.1  # a line under this has drowned; it also keeps the measures of one that has gone finite
_SHOULDER_SNR = 0.45  # on one channel: a step in the noise stands this far over the median, so less is not reported
_FAINT_SNR = 4.0  # a stronger line is soon proved again without help
_GONE_SHARE, _GONE_SNR = 0.125, 0.5  # of a line's usual height, and of the noise: under both, it has stopped
# Natural logs of odds. A line is followed until it has lost the first, and reported until it has lost the second,
# or for the faintest lines up to the third more, since chance takes that much from them now and then.
_MOST_PRESENCE, _LOSS, _FAINT_LOSS = 10.0, 2.0, 6.0
_USUAL_SPECTRA = 12  # the time constant with which a line's usual strength changes, unless it leaps
_ANCHOR_SPECTRA = 8  # a line that needs no more than these has a peak that is sure to a point
_RECENT_DECAY = 0.8  # a spectrum: it takes about a window to forget
_HEARD_SHARE = 0.2  # of its recent power, which short windows must still hear of a line


class Peak(NamedTuple):
    """The summit that a proved path leads to."""

    place: int
    slope: float  # points a spectrum
    height: float  # over the noise
    is_line: bool  # and not the skirt, the speckle or a side lobe of a stronger one
    is_judged: bool  # or else its evidence must wait for more spectra


def examine(spectra: Spectra, proved: int, slope: float) -> Peak:
    # How many spectra it needs depends on its strength, which a first look shows roughly.
    ring = spectra.ring
    rough = profiles.summit(ring, proved, slope, profiles.SHAPE_SPECTRA)[1]
    count = _spectra_for(rough / spectra.median_at(proved), spectra.channels_at(proved))
    place, height = profiles.summit(ring, proved, slope, count)
    is_line = profiles.stands_apart(ring, place, slope, count)
    return Peak(place, slope, height, is_line, is_line or ring.known >= profiles.APART_SPECTRA)


class LongLine:
    """After each new spectrum, call `follow` and then `measure`. If either says False, the line is lost."""

    def __init__(self, number: int, spectra: Spectra, place: int, slope: float, height: float) -> None:
        self.number, self.follower = number, Follower(place, slope, spectra.whole_cell, KEPT)
        self.sure_place = place  # where it last was beyond doubt
        self.is_faint = False
        self.measured: Measurement
        self.shape: profiles.Shape
        self._spectra, self._height = spectra, height  # its usual one
        self._presence, self._is_present, self._is_clear = _MOST_PRESENCE, True, True
        self._recent_power = 0.0

    @property
    def usual_snr(self) -> float:
        return max(self._height / self._spectra.median_at(self.follower.place), _LEAST_SNR)

    def follow(self, ratio: RealArray) -> bool:
        """Take the newest spectrum over its noise."""
        snr, channels = self.usual_snr, self._spectra.channels_at(self.follower.place)
        self._presence = min(self._presence + self.follower.add(ratio, snr, channels), _MOST_PRESENCE)
        self._is_present = self._presence > _MOST_PRESENCE - _LOSS - _FAINT_LOSS / max(snr * math.sqrt(channels), 1)
        self._is_clear = self._is_present and snr * math.sqrt(channels) > _SHOULDER_SNR
        self.is_faint = snr < _FAINT_SNR
        if self._presence == _MOST_PRESENCE:
            self.sure_place = self.follower.place
        return self._presence > 0 and snr > _LEAST_SNR and 0 <= self.follower.place < len(ratio)

    def measure(self, end_s: float, amplitudes: ComplexArray) -> bool:
        """Renew `shape` and `measured`. `amplitudes` are the channels' at its place."""
        spectra, follower = self._spectra, self.follower
        count = _spectra_for(self.usual_snr, spectra.channels_at(follower.place))
        slope, ground = follower.slope(count), spectra.noise.ground.item(follower.place // COARSE)
        self.shape = shape = profiles.measure(spectra.ring, follower.place, slope, count, ground)
        snr = max(shape.peak / shape.noise, _LEAST_SNR)
        if snr < min(_GONE_SHARE * self.usual_snr, _GONE_SNR):
            return False
        if self._is_present:
            self._height += (shape.peak - self._height) / (_USUAL_SPECTRA if shape.peak < 3 * self._height else 2)
        if shape.spectra <= _ANCHOR_SPECTRA and not shape.width:
            follower.anchor(shape.place)
        self.measured = self._measurement(slope, snr, end_s, amplitudes)
        self._recent_power = max(self.measured.power, _RECENT_DECAY * self._recent_power)
        return True

    def move_origin(self, points: int) -> None:
        """As `Spectra.move_origin`."""
        self.follower.move_origin(points)
        self.sure_place -= points

    def is_heard(self, short_power: float) -> bool:
        """Given what short windows have at its frequency. A strong line that stops lingers in a long window."""
        return self._is_clear and short_power > _HEARD_SHARE * self._recent_power

    def _measurement(self, slope: float, snr: float, end_s: float, amplitudes: ComplexArray) -> Measurement:
        spectra, shape, place = self._spectra, self.shape, self.follower.place
        span_s, window_s, step_hz = spectra.span_s(shape.spectra), spectra.window_s, spectra.step_hz
        power = max(shape.total * step_hz, _LEAST_SNR * shape.noise * spectra.bandwidth_hz)
        width_hz = shape.width * step_hz
        error = error_cells(HANN, snr, span_s / window_s, spectra.channels_at(place), width_hz * window_s)
        return Measurement(
            method="lofar",
            end_s=end_s,
            span_s=span_s,
            frequency_hz=spectra.first_hz + step_hz * (shape.place - slope * (shape.spectra - 1) / 2),
            error_hz=error / window_s,
            width_hz=width_hz,
            power=power,
            snr=power / float((spectra.noise.ground if shape.width else spectra.noise.floor)[place // COARSE]),
            amplitudes=amplitudes[None].copy(),
            slope_hz_s=slope * step_hz / spectra.step_s,
            path=self.number,
        )


def _spectra_for(snr: float, channels: float) -> int:
    snr = max(snr, _LEAST_SNR)
    return min(math.ceil(_LEVEL_LOOKS * (1 + 2 * snr) / (snr**2 * channels) / LOOKS_A_SPECTRUM), KEPT)
