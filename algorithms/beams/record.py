"""Broadband power in each direction, from adaptive beams, and the sources that stand out in it."""

import math
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray, decibels
from hydrotone.algorithms.beams.echoes import is_echo
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.nulling import null
from hydrotone.algorithms.bearings import Beamformer

_MOST_BLOCKS = 64  # more would cost time, and the record is smooth by then
_BLOCK_DEVIATION_DB = 0.55  # of one block's power in plain noise
_DEVIATIONS, _RIPPLE_DB = 4.0, 0.4  # a source stands over both: chance, and what nulling leaves of a loud one
_MOST_RISE_DB = 3.0  # that one block counts for, since a loud ship leaks through in a few
_ALIKE = 0.25  # the correlation at which a beam may only be hearing another's source, as an alias or a side lobe
_FEWEST_CLEAR = 0.25  # of the blocks
_VALLEY_RAD = 5.0  # rms phase across the array: a source's peak has fallen away by then, and the sea's own slope not


class Record(NamedTuple):
    """Directions are those of the beamformer's patterns."""

    blocks: IntArray  # of the field's modes; they do not overlap
    over_noise_db: RealArray  # blocks x directions: 0 where there is only the noise without the modes
    broadband_db: RealArray  # directions: the mean of those decibels, so that no part of the band rules it


class Level(NamedTuple):
    snr_db: float  # as in the record
    power: float  # of its noise in the band, summed over the channels


def take_record(field: Field, former: Beamformer) -> Record:
    modes, band = field.modes, field.long.grid.band
    inside = np.flatnonzero((modes.centres >= band.start + modes.hop) & (modes.centres <= band.stop - modes.hop))
    blocks: IntArray
    if len(inside):
        blocks = inside[:: 2 * math.ceil(len(inside) / 2 / _MOST_BLOCKS)]
    else:
        blocks = modes.block_at([(band.start + band.stop) / 2])
    over_noise_db = decibels([_over_noise(field, block, former.looks) for block in blocks.tolist()])
    return Record(blocks, over_noise_db, over_noise_db.mean(axis=0))


def measure_source(field: Field, record: Record, slowness: RealArray, louder: list[RealArray]) -> Level | None:
    """From the blocks in which its beam is clear of those `louder` slownesses. None if they are too few."""
    modes, band = field.modes, field.long.grid.band
    if not len(blocks := record.blocks[_clear(field, record, slowness, louder)]):
        return None
    weights = field.weights(field.hz(modes.centres[blocks]), slowness)
    heard = np.average(abs(weights.conj()[:, None] @ modes.cells[blocks])[:, 0] ** 2, 1, modes.weights[blocks])
    noise = modes.noise[blocks] * (abs(weights) ** 2).sum(axis=1)
    power = max(float((heard - noise).mean()), 0) * field.power_unit * (band.stop - band.start) * field.long.step_hz
    return Level(float(decibels(heard / noise).mean()), power)


def peaks(field: Field, former: Beamformer, record: Record) -> list[tuple[float, float]]:
    """Each source's place among the directions and its height in dB, the loudest first. Echoes are left out."""
    pattern, count = record.broadband_db, len(former.looks)
    before, after = (pattern.take(np.arange(count) + side, mode=former.beyond_ends) for side in (-1, 1))
    is_peak = (pattern >= before) & (pattern >= after) & (pattern > _least_db(len(record.blocks)))
    is_peak &= former.looks @ field.aperture.front > -1e-3 if former.mirror else True
    hz = field.hz(field.modes.centres[record.blocks])
    found, louder = [], list[RealArray]()
    for top in sorted(np.flatnonzero(is_peak).tolist(), key=lambda top: -pattern[top]):
        look = former.looks[top]
        clear = _clear(field, record, look, louder)
        stands_out = clear.any() and _stands_out(field, former, record.over_noise_db[clear], hz[clear], top)
        if stands_out and is_own(field, record, look, louder):
            bend = max(2 * pattern[top] - before[top] - after[top], 1e-9)
            found.append((top + float(after[top] - before[top]) / (2 * bend), float(pattern[top])))
            louder.append(look)
    return found


def is_own(field: Field, record: Record, slowness: RealArray, louder: list[RealArray]) -> bool:
    """Whether a direction's noise is not that of one of the `louder` ones, by a side lobe or another path."""
    blocks = record.blocks[_clear(field, record, slowness, louder)]
    return bool(len(blocks)) and not any(is_echo(field, blocks, slowness, each) for each in louder)


def _clear(field: Field, record: Record, slowness: RealArray, louder: list[RealArray]) -> BoolArray:
    waves = field.steering(field.hz(field.modes.centres[record.blocks]), np.array([slowness, *louder]))
    clear = (abs(waves[:, 1:] @ waves[:, 0, :, None].conj()) ** 2 < _ALIKE * field.good.sum() ** 2).all(axis=(1, 2))
    return np.asarray(clear & (clear.mean() >= _FEWEST_CLEAR))


def _over_noise(field: Field, block: int, looks: RealArray) -> RealArray:
    modes = field.modes
    weights, loud = field.steering(field.hz(modes.centres[block]), looks), modes.strengths[block] > 0
    if loud.any():
        weights = null(weights, modes.vectors[block][:, loud], modes.strengths[block, loud], sharp=True)[0]
    heard = weights @ (modes.cells[block].conj() * np.sqrt(modes.weights[block] / modes.weights[block].sum()))
    squares = (np.einsum("dk,dk->d", part, part) for part in (heard.view(np.float32), weights.view(np.float32)))
    return np.asarray(np.divide(*squares) / modes.noise[block])


def _stands_out(field: Field, former: Beamformer, levels_db: RealArray, hz: RealArray, top: int) -> bool:
    """Whether the pattern of these blocks falls away on both sides of a peak, before it rises higher."""
    pattern, count = levels_db.mean(axis=0), len(former.looks)
    for side in (-1, 1):
        places = np.arange(count).take(top + side * np.arange(1, count // 2), mode=former.beyond_ends)
        phases = (former.looks[places] - former.looks[top]) @ field.offsets.T
        near = np.maximum.accumulate(np.median(hz) * phases.std(axis=1)) < _VALLEY_RAD
        near[1:] &= np.maximum.accumulate(pattern[places])[1:] < pattern[top] + _least_db(len(hz))
        near[0] = True
        valley = places[near][pattern[places[near]].argmin()]
        rise_db = levels_db[:, top] - (levels_db[:, valley] if pattern[valley] > 0 else 0)
        if np.clip(rise_db, -_MOST_RISE_DB, _MOST_RISE_DB).mean() < _least_db(len(hz)):
            return False
    return True


def _least_db(blocks: int) -> float:
    return _RIPPLE_DB + _DEVIATIONS * _BLOCK_DEVIATION_DB / math.sqrt(blocks)
