"""A passage's engines and its propeller, as they were at its closest point."""

from collections.abc import Sequence

import numpy as np

from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.vessels.closest import NEAR_S
from hydrotone.algorithms.vessels.lines import KnownLine
from hydrotone.algorithms.vessels.passage import QUIET_S, Passage
from hydrotone.algorithms.vessels.sound import Sound

_APART_S = 40.0  # two propellers that are loudest closer together share their spectra


def fundamentals_hz(passage: Passage, lines: set[KnownLine], time_s: float) -> list[float]:
    """Of the families of these lines. Those that were heard at that time come first, and of them the most teeth."""
    found = []
    for engine in passage.engines.values():
        if len(engine.lines & lines) > 1:
            past = engine.past.read()
            then = abs(past.time_s - time_s).argmin()
            was_heard = abs(past.time_s[then] - time_s) <= NEAR_S + engine.past.step_s
            then_hz = float(past.fundamental_hz[then])
            multiple = max(round(then_hz / engine.fundamental_hz - 0.2), 1)  # if further teeth have lowered it since
            found.append((was_heard, np.quantile(past.teeth, 0.9), past.level_db[then], then_hz / multiple))
    return [hz for *_, hz in sorted(found, reverse=True)]


def propeller(passage: Passage, sea: Sound, others: Sequence[Passage], peak_s: float, engines_hz: list[float]) -> Rates:
    """The fullest rates from its own beams or, if they give no blades, from its share of what one hydrophone heard."""
    span_s = passage.start_s - QUIET_S, passage.last_s
    found = [sound.rhythm.rates_in(*span_s, peak_s, engines_hz) for sound in passage.sounds]
    may_use_sea = not any(each.blades for each in found) and not (others and passage.sounds)
    if may_use_sea and (own_s := _own_time_s(span_s, peak_s, others)):
        found.append(sea.rhythm.rates_in(*own_s, peak_s, engines_hz))
    return max(found, key=lambda each: (bool(each.blades), bool(each.shaft_hz), bool(each)), default=Rates())


def _own_time_s(span_s: tuple[float, float], peak_s: float, others: Sequence[Passage]) -> tuple[float, float] | None:
    """The part of the span that is nearer to its closest point than to any other vessel's."""
    peaks_s = [other.last_s if other.peak_s is None else other.peak_s for other in others]
    if any(abs(other_s - peak_s) < _APART_S for other_s in peaks_s):
        return None
    start_s = max([span_s[0], *((each + peak_s) / 2 for each in peaks_s if each < peak_s)])
    end_s = min([span_s[1], *((each + peak_s) / 2 for each in peaks_s if each > peak_s)])
    return start_s, end_s
