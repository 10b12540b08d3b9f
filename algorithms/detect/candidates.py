"""What short windows show at one moment: SBL's lines, and the newest window's peaks where SBL's span smears a line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hydrotone.algorithms.arrays import HANN_BANDWIDTH_CELLS, ComplexArray, RealArray
from hydrotone.algorithms.detect.background import Background
from hydrotone.algorithms.detect.errors import HANN, UNTAPERED, error_cells
from hydrotone.algorithms.detect.grid import Grid
from hydrotone.algorithms.detect.measurement import Measurement
from hydrotone.algorithms.detect.peaks import flank, hann_peaks
from hydrotone.algorithms.detect.sbl_lines import SblLine, width_cells
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE

_BURST = 4.0  # a burst of rumble stands up to this far over its own flanks
_SEAM_CELLS = 2.0  # both neighbours are exact this far beyond their seam


@dataclass(slots=True)
class Candidate:
    line: Measurement
    newest: ComplexArray  # its amplitude on each channel in the newest window; the squares sum to a power
    over_new: float  # that power over the noise that a new line must beat
    over_kept: float  # and over the noise that a proved one must
    over_floor: float  # and over the floor between the ridges
    channels: float  # how many independent ones the noise is worth
    whole: Measurement | None  # for one of a pair: the two measured as one line
    # The line again, in windows and cells.
    cell: float
    middle: float
    span: float
    error_cells: float
    width_cells: float
    is_pure: bool = False


@dataclass(frozen=True)
class Scene:
    """What the measurements of one moment share."""

    grid: Grid
    cell_hz: float
    end_s: float
    background: Background
    spectra: ComplexArray  # the newest window's, under a Hann taper: channels by points
    newest: RealArray  # their summed power

    def place(self, frequency_hz: float) -> int:
        return min(max(round((frequency_hz - self.grid.first_hz) / self.grid.step_hz), 0), self.grid.size - 1)

    def candidate(
        self, line: Measurement, newest: ComplexArray, bandwidth_hz: float, whole: Measurement | None = None
    ) -> Candidate:
        """`bandwidth_hz` is that of the noise in the `newest` amplitudes."""
        place, cell_hz = self.place(line.frequency_hz), self.cell_hz
        density = float(np.vdot(newest, newest).real) / bandwidth_hz
        beside = flank(self.newest, place, cell_hz / self.grid.step_hz) / (HANN_BANDWIDTH_CELLS * cell_hz)
        burst = max(beside, _BURST * beside - (_BURST - 1) * self.background.ridges.item(place))
        over_new = density / max(self.background.new.item(place), burst)
        over_kept = density / max(self.background.kept.item(place), burst)
        over_floor = density / max(self.background.floor.item(place), beside)
        in_cells = line.frequency_hz / cell_hz, line.middle_s * cell_hz, line.span_s * cell_hz
        doubts = line.error_hz / cell_hz, line.width_hz / cell_hz
        return Candidate(
            line,
            newest,
            over_new,
            over_kept,
            over_floor,
            self.background.channels.item(place),
            whole,
            *in_cells,
            *doubts,
        )


def least_excess(looks: RealArray) -> RealArray:
    """The (power / noise - 1) that noise passes once in about 3,000 cells. It only spares work: evidence decides."""
    return 4.2 / np.sqrt(looks) + 2.8 / looks


def from_sbl(
    scene: Scene, layout: Layout, found: Sequence[list[SblLine]], span_s: float, looks: float
) -> list[Candidate]:
    """Each sub-band's lines. Neighbours see a line at their seam not quite alike, so the cut goes where none is."""
    lines = [
        [_measured(scene, layout, centre_hz, line, span_s, looks) for line in own]
        for centre_hz, own in zip(layout.centres_hz, found, strict=True)
    ]
    seam_hz = (layout.own_points - layout.own_points // 2 - 0.5) * layout.step_hz
    cuts = [scene.grid.first_hz]
    for centre_hz, (below, above) in zip(layout.centres_hz, pairwise(lines), strict=False):
        low, high = (centre_hz + seam_hz + side * _SEAM_CELLS * layout.cell_hz for side in (-1, 1))
        marks = sorted([low, high, *(hz for each in below + above if low < (hz := each.line.frequency_hz) < high)])
        cuts.append(sum(max(pairwise(marks), key=lambda gap: gap[1] - gap[0])) / 2)
    cuts.append(scene.grid.first_hz + scene.grid.size * scene.grid.step_hz)
    return [
        each
        for (low, high), own in zip(pairwise(cuts), lines, strict=True)
        for each in sorted(own, key=lambda each: each.cell)
        if low <= each.line.frequency_hz <= high
    ]


def _measured(
    scene: Scene, layout: Layout, centre_hz: float, line: SblLine, span_s: float, windows: float
) -> Candidate:
    frequency_hz = centre_hz + ((line.radians / math.tau + 0.5) % 1 - 0.5) * scene.cell_hz * layout.size
    place = scene.place(frequency_hz)
    channels, floor = scene.background.channels.item(place), scene.background.floor.item(place)
    width = width_cells(line, windows * channels)
    power = 4 * line.power * (1 + math.pi / 3 * min(width, 1))  # what a wide line's phase hides from one sine
    error = error_cells(UNTAPERED, line.power / line.noise, span_s * scene.cell_hz, channels, width)
    error_hz, width_hz = error * scene.cell_hz, width * scene.cell_hz
    measured = Measurement(
        "sbl", scene.end_s, span_s, frequency_hz, error_hz, width_hz, power, power / floor, line.amplitudes
    )
    whole = _measured(scene, layout, centre_hz, line.whole, span_s, windows).line if line.whole else None
    bandwidth_hz = max(4 * line.noise / floor, scene.cell_hz) if whole else scene.cell_hz
    candidate = scene.candidate(measured, 2 * line.amplitudes[-1], bandwidth_hz, whole)
    candidate.is_pure = line.is_pure
    return candidate


def from_peaks(scene: Scene, power: RealArray, span_s: float, looks: float) -> list[Candidate]:
    """The peaks of a Hann spectrum that spans `span_s`."""
    bandwidth_hz, grid, background = HANN_BANDWIDTH_CELLS * scene.cell_hz, scene.grid, scene.background
    least = background.floor * bandwidth_hz * (1 + least_excess(looks * background.channels))
    peaks, found = hann_peaks(power, np.maximum(least, LEAST_NOISE * power.max()), scene.cell_hz / grid.step_hz), []
    for place, height, widening in zip(*(each.tolist() for each in peaks), strict=True):
        frequency_hz, nearest = grid.first_hz + grid.step_hz * place, round(place)
        noise, channels = background.floor.item(nearest) * bandwidth_hz, background.channels.item(nearest)
        snr = height / noise - 1
        widened = widening > 1 + 3 / math.sqrt(snr * looks * channels)
        own = snr * noise * (widening if widened else 1)
        width_hz = bandwidth_hz * math.sqrt(widening**2 - 1) if widened else 0.0
        error = error_cells(HANN, snr, span_s * scene.cell_hz, channels, 0) * (widening**2 if widened else 1)
        error_hz = error * scene.cell_hz
        amplitudes = scene.spectra[None, :, nearest].copy()
        line = Measurement(
            "fft", scene.end_s, span_s, frequency_hz, error_hz, width_hz, own, own / noise * bandwidth_hz, amplitudes
        )
        found.append(scene.candidate(line, amplitudes[0], bandwidth_hz))
    return found
