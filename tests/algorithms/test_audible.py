"""A band of audio at other sample times, against sines whose values are known at every time."""

import numpy as np
import pytest

from hydrotone.algorithms.audible import audible, margin_s


def sine(hz, times_s):
    return np.sin(2 * np.pi * hz * times_s + 1)


@pytest.mark.parametrize(
    ("rate_hz", "offset_hz", "band_hz", "kept_hz", "other_hz"),
    [
        (8000, 0, (0, 4000), 3100.3, None),
        (3276.8, 0, (60, 70), 61.7, 75),
        (96_000, 0, (10, 300), 21.1, 400),
        (500, 1975.5, (2000, 2100), 2050.2, 2150),
    ],
)
def test_any_piece_is_the_line_in_the_band_and_no_other(rate_hz, offset_hz, band_hz, kept_hz, other_hz):
    spare_s, start_s = margin_s(band_hz), 86_400.37
    sampled_s = start_s - spare_s + np.arange(round((1 + 2 * spare_s) * rate_hz)) / rate_hz
    samples = sine(kept_hz - offset_hz, sampled_s) + (10 * sine(other_hz - offset_hz, sampled_s) if other_hz else 0) + 5
    times_s = start_s + np.arange(12_000) / 12_000
    heard = audible(samples, rate_hz, sampled_s[0], band_hz, times_s, offset_hz)
    np.testing.assert_allclose(heard, sine(kept_hz, times_s), atol=0.01)
