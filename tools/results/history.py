"""Recent results in fixed memory: in full for minutes, and ever coarser for days."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import RealArray, decibels
from hydrotone.tools.results.grams import FLOOR_EVERY, Axis, Records, Rows, Scale, row_of

_TIER_BYTES = 10_000_000
_NOTE_PERIODS_S = (1.0, 60.0)


class Ring:
    """The newest records, in order of their `end_s`. Each stands for `period_s` of audio or more."""

    def __init__(self, dtype: np.dtype[np.void], capacity: int, period_s: float) -> None:
        self.period_s = period_s
        self._records = np.empty(capacity, dtype)
        self._records.view(np.uint8).fill(0)  # takes the memory now, so that use is flat from the start
        self._numbers = range(0)

    @property
    def oldest_s(self) -> float:
        """The time from which nothing has been dropped."""
        return self._end_s(self._numbers.start) if self._numbers.start else -np.inf

    def append(self, record: object) -> None:
        stop = self._numbers.stop + 1
        self._numbers = range(max(0, stop - len(self._records)), stop)
        self.replace_newest(record)

    def replace_newest(self, record: object) -> None:
        self._records[self._numbers[-1] % len(self._records)] = record

    def between(self, start_s: float, end_s: float, beyond: int = 0) -> Records:
        """A copy of the records that end in the span, and of the `beyond` that follow."""
        first, stop = (bisect_right(self._numbers, time_s, key=self._end_s) for time_s in (start_s, end_s))
        numbers = self._numbers[first : stop + beyond]
        return self._records.take(np.arange(numbers.start, numbers.stop) % len(self._records))

    def _end_s(self, number: int) -> float:
        return float(self._records["end_s"][number % len(self._records)])


def _shares(rings: Sequence[Ring], start_s: float, end_s: float, step_s: float) -> list[tuple[int, float, float]]:
    """Which ring serves which part of a span, oldest part first: the one that suits `step_s`, as far as it goes."""
    suited = max(0, sum(ring.period_s <= step_s for ring in rings) - 1)
    shares = []
    for index in range(suited, len(rings)):
        if end_s > rings[index].oldest_s:
            shares.append((index, max(start_s, rings[index].oldest_s), end_s))
            end_s = rings[index].oldest_s
        if end_s <= start_s:
            break
    return shares[::-1]


class _MeanTier:
    """Rows that are each the mean power of one period."""

    def __init__(self, axis: Axis, scale: Scale, period_s: float, most_rows: int) -> None:
        self.ring = Ring(axis.row_type, min(most_rows, _TIER_BYTES // axis.row_type.itemsize), period_s)
        self._scale = scale
        self._period: int | None = None
        self._power = np.zeros(axis.points, np.float32)
        self._floor_db = self._power[::FLOOR_EVERY].copy()
        self._count = 0
        self._span_s = (0.0, 0.0)
        self._settled = True

    def add(self, start_s: float, end_s: float, power: RealArray, floor_db: RealArray | float) -> None:
        period = row_of(end_s, self.ring.period_s)
        if period != self._period:
            self.settle()
            self.ring.append((start_s, end_s, 0, 0))
            self._period, self._count, self._span_s = period, 0, (start_s, end_s)
            self._power[:] = self._floor_db[:] = 0
        self._power += power
        self._floor_db += floor_db
        self._count += 1
        self._span_s = (self._span_s[0], end_s)
        self._settled = False

    def settle(self) -> None:
        """Bring the newest row up to date. It is left until it is read, since a long period has many updates."""
        if not self._settled:
            codes = self._scale.encode(decibels(self._power / self._count))
            self.ring.replace_newest((*self._span_s, codes, self._floor_db / self._count))
            self._settled = True


class GramHistory:
    def __init__(self, axis: Axis, scale: Scale, periods_s: Sequence[float], most_rows: int) -> None:
        """It keeps up to `most_rows` for each period."""
        self.axis = axis
        self._tiers = [_MeanTier(axis, scale, period_s, most_rows) for period_s in periods_s]
        self._newest_s = -np.inf
        self._has_floor = False

    @property
    def oldest_s(self) -> float:
        return self._tiers[-1].ring.oldest_s

    def add(self, start_s: float, end_s: float, power: RealArray, floor_db: RealArray | None) -> None:
        """Add a spectrum of power over the noise. Its row covers what the rows before it left of its span."""
        if end_s <= self._newest_s:
            return
        self._has_floor = floor_db is not None
        for tier in self._tiers:
            tier.add(max(start_s, self._newest_s), end_s, power, 0 if floor_db is None else floor_db[::FLOOR_EVERY])
        self._newest_s = end_s

    def rows(self, start_s: float, end_s: float, row_s: float) -> Iterator[Rows]:
        for index, *span_s in _shares([tier.ring for tier in self._tiers], start_s, end_s, row_s):
            tier = self._tiers[index]
            tier.settle()
            kept = tier.ring.between(span_s[0], span_s[1], beyond=1)
            floor_db = kept["floor"] if self._has_floor else None
            yield Rows(self.axis, kept["start_s"], kept["end_s"], kept["codes"], floor_db)


class NoteHistory:
    """The keys of a kind's messages as they changed: each second for a while, and then each minute."""

    def __init__(self, most_rows: int) -> None:
        self._tiers: dict[float, deque[tuple[float, dict[str, Any]]]] = {
            period_s: deque(maxlen=most_rows) for period_s in _NOTE_PERIODS_S
        }
        self._newest: tuple[float, dict[str, Any]] = (-np.inf, {})

    def add(self, end_s: float, notes: dict[str, Any]) -> None:
        self._newest = end_s, notes
        for period_s, tier in self._tiers.items():
            if not tier or (end_s >= tier[-1][0] + period_s and notes != tier[-1][1]):
                tier.append(self._newest)

    def at(self, time_s: float) -> dict[str, Any]:
        if time_s >= self._newest[0]:
            return self._newest[1]
        tiers = list(self._tiers.values())
        tier = next((tier for tier in tiers if tier[0][0] <= time_s), tiers[-1])
        return tier[max(bisect_right(tier, time_s, key=itemgetter(0)) - 1, 0)][1]


class PathHistory:
    """The records of numbered things, such as tracks: each one's first in each period, and its last before it went.

    `key` names the field with the number. One that is not in a message has gone, and all have after `break_s`.
    """

    def __init__(self, dtype: np.dtype[np.void], key: str, periods_s: Sequence[float], capacity: int) -> None:
        self._key = key
        self._rings = [Ring(dtype, capacity, period_s) for period_s in periods_s]
        self._kept: list[tuple[int, set[float]]] = [(-1, set()) for _ in periods_s]
        self._lasts = Ring(dtype, capacity, 0.0)
        self._newest = np.empty(0, dtype)

    def add(self, end_s: float, records: Records, break_s: float) -> None:
        numbers = records[self._key].tolist()
        staying = set(numbers) if len(self._newest) and end_s - self._newest["end_s"][0] <= break_s else ()
        for place, number in enumerate(self._newest[self._key].tolist()):
            if number not in staying:
                self._lasts.append(self._newest[place])
        self._newest = records
        for index, ring in enumerate(self._rings):
            period = row_of(end_s, ring.period_s)
            kept = self._kept[index][1] if self._kept[index][0] == period else set()
            for place, number in enumerate(numbers):
                if number not in kept:
                    ring.append(records[place])
            self._kept[index] = period, kept.union(numbers)

    def between(self, start_s: float, end_s: float, step_s: float) -> Records:
        """Records about `step_s` apart, and then those of `closing`."""
        shares = _shares(self._rings, start_s, end_s, step_s)
        parts = [self._rings[index].between(first_s, last_s) for index, first_s, last_s in shares]
        return np.concatenate([*parts, self.closing(start_s, end_s)[0]])

    def closing(self, start_s: float, end_s: float) -> tuple[Records, RealArray]:
        """Records among which is each one's last in the span, as finely as it is still known.

        Also gives the time for which each may have gone on after its record.
        """
        finest = next((ring for ring in self._rings if ring.oldest_s < end_s - ring.period_s), self._rings[-1])
        recent_s = end_s - 2 * finest.period_s
        thinned, start_s = finest.between(recent_s, end_s), min(start_s, recent_s)
        times_s = self._newest["end_s"]
        exact = [self._lasts.between(start_s, end_s), self._newest[(start_s < times_s) & (times_s <= end_s)]]
        records = np.concatenate([thinned, *exact])
        return records, np.where(np.arange(len(records)) < len(thinned), finest.period_s, 0.0)
