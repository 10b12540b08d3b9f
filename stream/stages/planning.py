"""What follows from the settings: the sub-bands, and an array's beams."""

import logging
from functools import lru_cache

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.beams.plan import Plan
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.stream.inputs.geometry import read_positions
from hydrotone.stream.settings import Settings

log = logging.getLogger(__name__)


def plan_layout(settings: Settings, band_hz: tuple[float, float]) -> Layout:
    return Layout.plan(band_hz, settings.window, settings.stride, settings.spacing)


def positions_of(settings: Settings, channels: list[int]) -> RealArray:
    """`channels` are the input's numbers, from 1."""
    assert settings.array is not None
    return np.asarray(read_positions(settings.array)[np.array(channels) - 1])


def plan_beams(settings: Settings, channels: list[int], layout: Layout) -> Plan | None:
    """None without an array, or if it is too large to search."""
    plan = _plan(settings, channels, layout)
    return plan if plan and plan.sectors else None


def warn_of_missing_beams(settings: Settings, channels: list[int], layout: Layout) -> None:
    if (plan := _plan(settings, channels, layout)) and plan.shortfall:
        log.warning("%s", plan.shortfall)


def _plan(settings: Settings, channels: list[int], layout: Layout) -> Plan | None:
    """It may have no sectors."""
    if not settings.array or len(channels) < 2:
        return None
    positions = positions_of(settings, channels)
    return _plan_for(tuple(map(tuple, positions.tolist())), settings.sound_speed, layout)


@lru_cache(1)  # the checks, the warning and the detector all ask
def _plan_for(positions: tuple[tuple[float, ...], ...], sound_speed: float, layout: Layout) -> Plan:
    return Plan.of(np.array(positions), sound_speed, layout)
