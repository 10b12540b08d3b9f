"""Checks of the settings against the input, made before any audio flows."""

import math

from hydrotone.algorithms.beams.plan import MOST_LISTENERS
from hydrotone.algorithms.detect.lofar import KEPT, WINDOWS
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.wording import count_of
from hydrotone.stream.inputs.calibration import read_calibration
from hydrotone.stream.inputs.geometry import read_positions
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.analysis import DEFAULT_BAND_HZ, MAX_CHANNELS
from hydrotone.stream.stages.planning import plan_beams, plan_layout

RATES_HZ = (50.0, 2e6)
MAX_MEMORY_GB = 8.0
MAX_RTFM_ROWS = 1_000_000


def checked_channels(settings: Settings, channels: int) -> list[int]:
    """The numbers, from 1, of the input channels to analyse."""
    chosen = list(settings.channels or range(1, channels + 1))
    if not 1 <= len(chosen) <= MAX_CHANNELS:
        raise UserError(f"the input has {channels} channels, not 1 to {MAX_CHANNELS}: is it samples by channels?")
    if max(chosen) > channels:
        raise UserError(
            f"--channels names channel {max(chosen)}, but the input has {channels}: choose from 1-{channels}"
        )
    if settings.array and (rows := len(read_positions(settings.array))) != channels:
        raise UserError(f"{settings.array} has {rows} rows for {channels} input channels: give one row for each")
    read_calibration(settings, chosen)  # a mistake in the calibration shows here, before anything starts
    return chosen


def checked_layout(settings: Settings, rate: float, channels: list[int]) -> Layout:
    if not RATES_HZ[0] <= rate <= RATES_HZ[1]:
        raise UserError(f"a rate of {rate:g} Hz is outside {RATES_HZ[0]:g} to {RATES_HZ[1]:,.0f} Hz: check --rate")
    low, high = settings.band or (DEFAULT_BAND_HZ[0], min(DEFAULT_BAND_HZ[1], rate / 2))
    if high > rate / 2:
        raise UserError(
            f"--band {low:g}:{high:g} is above the Nyquist rate of {rate:g} Hz audio: end it by {rate / 2:g} Hz"
        )
    layout = plan_layout(settings, (low, high))
    if high - low < layout.cell_hz:
        raise UserError(f"--band {low:g}:{high:g} is too narrow for this window: give at least {layout.cell_hz:g} Hz")
    if settings.rtfm and high - low > MAX_RTFM_ROWS * settings.rtfm_resolution:
        raise UserError(f"RTFM would have over {MAX_RTFM_ROWS:,} rows: narrow --band, or raise --rtfm-resolution")
    needed_gb = layout.count * _sub_band_bytes(settings, layout, len(channels)) / 1e9
    if needed_gb <= MAX_MEMORY_GB and (plan := plan_beams(settings, channels, layout)):
        needed_gb += (plan.bytes(layout) + MOST_LISTENERS * layout.count * _sub_band_bytes(settings, layout, 1)) / 1e9
    if needed_gb > MAX_MEMORY_GB:
        raise UserError(
            f"{count_of(len(channels), 'channel')} over {high - low:g} Hz would need {math.ceil(needed_gb)} GB, and "
            f"the limit is {MAX_MEMORY_GB:g}: narrow --band, choose fewer --channels or shorten --integration"
        )
    return layout


def _sub_band_bytes(settings: Settings, layout: Layout, channels: int) -> float:
    """The most that the detector holds for one sub-band. The factors are fitted to its measured peaks."""
    windows = settings.integration / settings.stride + 1
    long_points = math.ceil(2 * WINDOWS * layout.size / layout.points) * layout.points  # padded to twice its window
    sbl = 16 * layout.size * (windows * layout.hop + 3 * layout.size) + 500 * layout.points
    long_lane = (4 * KEPT + 150) * long_points  # its ring of spectra, and the search's odds
    return sbl + long_lane + channels * (250 * layout.size + 24 * long_points)
