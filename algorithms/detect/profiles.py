"""A line's profile: the mean of the long spectra round it, with its drift taken out. Places are in grid points."""

from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import HANN_BANDWIDTH_CELLS, RealArray
from hydrotone.algorithms.detect.peaks import hann_leak
from hydrotone.algorithms.jit import kernel

SHAPE_SPECTRA = 24  # the fewest in which a wide line's speckle has evened out
_REACH_CELLS = 20  # 2.5 Hz each side hold 87 % of a line 1 Hz wide
_LOBE_CELLS = 1.5
_VALLEY = 4.0  # a line ends at a valley that lies this far under the next peak; speckle seldom makes one
APART_SPECTRA = 8  # before that, a wide line is all peaks and valleys
_LEAP = 10.0  # times the noise: more than a ridge brings within the spectra that are kept
_WIDE = 1.3  # times the taper's own bandwidth


class Ring(NamedTuple):
    """Rings of spectra by points, and of their noise at every `coarse`th point."""

    powers: RealArray
    medians: RealArray
    coarse: int
    newest: int
    known: int  # how many spectra there are
    cell: float  # points in 1 / window
    every: int  # spectra from one row to the next


class Shape(NamedTuple):
    """Powers are in the spectra's unit."""

    place: float  # in the newest spectrum
    peak: float  # over the noise
    total: float  # the sum over its points, over the noise
    noise: float
    low: int  # its extent
    high: int
    width: float  # at half power; 0 for a narrow line
    spectra: int


@kernel
def profile(ring: Ring, place: int, slope: float, spectra: int, reach: int) -> tuple[RealArray, float]:
    """The mean power at `reach` points each side of a course, and its noise.

    Noisy spectra count for less, but those from before a leap in the noise or the gain say nothing of the present.
    """
    mean, weights, rows, last = np.zeros(2 * reach + 1), 0.0, 0, ring.powers.shape[1] - 1
    heaviest = _LEAP / ring.medians[ring.newest, min(max(place, 0), last) // ring.coarse]
    for age in range(0, spectra, ring.every):
        row, at = (ring.newest - rows) % len(ring.powers), place - slope * age
        whole = int(np.floor(at))
        weight = 1.0 / ring.medians[row, min(max(whole, 0), last) // ring.coarse]
        if weight > heaviest:
            break
        power, part = ring.powers[row], at - whole
        for i in range(len(mean)):
            point = min(max(whole + i - reach, 0), last - 1)
            mean[i] += weight * (power[point] + part * (power[point + 1] - power[point]))
        weights, rows = weights + weight, rows + 1
    return mean / weights, rows / weights


@kernel
def summit(ring: Ring, place: int, slope: float, spectra: int) -> tuple[int, float]:
    """The highest point of a profile within a cell of `place`, and its height over the noise."""
    reach = round(ring.cell)
    mean, noise = profile(ring, place, slope, min(spectra, ring.known), reach)
    return place + int(mean.argmax()) - reach, mean.max() - noise


@kernel
def _peak(mean: RealArray, top: int) -> tuple[float, float]:
    """The offset and height of a peak between points. A Hann lobe is nearly a parabola in decibels."""
    before, at, after = np.log(mean[top - 1]), np.log(mean[top]), np.log(mean[top + 1])
    offset = min(max((before - after) / min(2 * (before - 2 * at + after), -1e-9), -0.5), 0.5)
    return offset, np.exp(at + min((after - before) * offset / 4, 0.2))


@kernel
def _extent(mean: RealArray, noise: float, top: int, side: int, cell: float, valley: float) -> int:
    """How far a line goes to one side: until it has sunk into the noise, or to the valley before another line."""
    lowest = point = top + side * round(_LOBE_CELLS * cell)
    while 0 < point < len(mean) - 1 and mean[point] > 1.5 * noise:
        point += side
        if mean[point] < mean[lowest]:
            lowest = point
        elif mean[point] > valley * mean[lowest]:
            return lowest
    return point


@kernel
def measure(ring: Ring, place: int, slope: float, spectra: int, ground: float) -> Shape:
    """The line on this course, from as many spectra as it needs, or more if it is wide.

    A wide line lifts the median under itself, so its power is counted from the `ground`.
    """
    reach, bandwidth = round(_REACH_CELLS * ring.cell), HANN_BANDWIDTH_CELLS * ring.cell
    many = min(max(spectra, SHAPE_SPECTRA), ring.known)
    mean, noise = profile(ring, place, slope, many, reach)
    low, high = _extent(mean, noise, reach, -1, ring.cell, _VALLEY), _extent(mean, noise, reach, 1, ring.cell, _VALLEY)
    excess, looks = mean[low : high + 1] - noise, (many + 3) / 4
    if excess.sum() > _WIDE * bandwidth * excess.max() + 3 * noise * np.sqrt(len(excess) * bandwidth / looks):
        return _wide_shape(mean, min(noise, ground), place, ring.cell, many, looks)
    spectra, lobe, near = min(spectra, ring.known), round(_LOBE_CELLS * ring.cell), round(ring.cell)
    core, noise = profile(ring, place, slope, spectra, lobe + near)
    if spectra >= SHAPE_SPECTRA:  # a faint line's own lobe lifts each spectrum's median by a tenth
        noise = min(noise, (mean[: reach - lobe].sum() + mean[reach + lobe + 1 :].sum()) / (2 * (reach - lobe)))
    top = lobe + int(core[lobe : lobe + 2 * near + 1].argmax())
    offset, height = _peak(core, top)
    total, first = (core[top - lobe : top + lobe + 1] - noise).sum(), place - reach
    return Shape(
        place + top + offset - lobe - near, height - noise, total, noise, first + low, first + high, 0.0, spectra
    )


@kernel
def _wide_shape(mean: RealArray, noise: float, place: int, cell: float, spectra: int, looks: float) -> Shape:
    """That of the Lorentzian with the same sum and sum of squares, which speckle hardly moves."""
    reach = len(mean) // 2
    low, high = _extent(mean, noise, reach, -1, cell, _VALLEY**2), _extent(mean, noise, reach, 1, cell, _VALLEY**2)
    excess = np.maximum(mean[low : high + 1] - noise, 0)
    core = excess * np.minimum(excess, excess.max() / 2)
    squares = (excess**2).sum() / (1 + 1 / looks)
    total = excess.sum() / (
        2 / np.pi * np.arctan(2 * np.pi * reach * squares / excess.sum() ** 2)
    )  # with its far skirts
    width = np.sqrt(max((total**2 / (np.pi * squares)) ** 2 - cell**2, cell**2 / 4))
    first, centre = place - reach, (core * np.arange(low, high + 1)).sum() / core.sum()
    return Shape(first + centre, 2 * squares / total, total, noise, first + low, first + high, width, spectra)


def stands_apart(ring: Ring, place: int, slope: float, spectra: int) -> bool:
    """Whether a peak is a line of its own, and not the skirt, the speckle or a side lobe of a stronger one."""
    reach, many = round(_REACH_CELLS * ring.cell), min(max(spectra, SHAPE_SPECTRA), ring.known)
    mean, noise = profile(ring, place, slope, many, reach)
    top = reach - 1 + int(mean[reach - 1 : reach + 2].argmax())
    if mean[top] < hann_leak(mean, top, ring.cell):
        return False
    deep = _VALLEY - 1 + 40 / many  # as deep as speckle goes once in a thousand, from 8 spectra to 24
    for side in (mean[top::-1], mean[top:]):
        if higher := int(np.argmax(side > mean[top])):
            is_too_early = many < APART_SPECTRA and higher < reach / 2
            if is_too_early or mean[top] - noise < deep * (side[:higher].min() - noise):
                return False
    return True
