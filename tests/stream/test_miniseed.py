"""miniSEED, whose records each have a time of their own."""

import numpy as np
import pytest

from tests.recordings import (
    audio_of,
    opened,
    start_of,
    stretches_s,
    write_miniseed,
)

COUNTS = np.random.default_rng(0).integers(-(1 << 23), 1 << 23, 2000, np.int32)


@pytest.mark.parametrize(("name", "version"), [("a.mseed", 2), ("OO.HYEA2..HDH.D.2024.153", 2), ("a.mseed", 3)])
def test_miniseed_has_its_times_whatever_the_order_of_its_records(tmp_path, name, version):
    segments = [("HDH", 60.25, COUNTS[1000:]), ("HDH", 0.25, COUNTS[:600]), ("HDH", 3.26, COUNTS[600:1000])]
    write_miniseed(tmp_path / name, *segments, ("HHZ", 0, COUNTS), version=version)
    source = opened(tmp_path)
    assert (source.rate, start_of(source)) == (200, "2024-06-01T12:00:00.250000")
    assert stretches_s(source) == [(0, 5), (60, 65)]
    np.testing.assert_array_equal(audio_of(source)[:, 0] * 2**31, COUNTS)
    np.testing.assert_array_equal(audio_of(source.cut(777, 12_345))[:, 0] * 2**31, COUNTS[777:1345])
    assert "H_H_Z" in source.warnings[0]


def test_a_later_file_fills_a_gap_inside_another(tmp_path):
    write_miniseed(tmp_path / "day.mseed", ("HDH", 0, COUNTS[:400]), ("HDH", 8, COUNTS[1600:]))
    write_miniseed(tmp_path / "backfill.mseed", ("HDH", 2, COUNTS[400:1600]))
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source)[:, 0] * 2**31, COUNTS)
    assert (stretches_s(source), source.warnings) == ([(0, 10)], [])


@pytest.mark.parametrize("second_file", ["a.mseed", "b.mseed"])
def test_miniseed_channels_stay_in_step(tmp_path, second_file):
    write_miniseed(tmp_path / "a.mseed", ("HD1", 0, COUNTS[:900]), ("HD1", 4, COUNTS[800:]))
    write_miniseed(tmp_path / second_file, ("HD2", 0.015, COUNTS[3:]))
    audio = audio_of(opened(tmp_path, join="channels")) * 2**31
    np.testing.assert_array_equal(audio.T, [COUNTS, np.r_[0, 0, 0, COUNTS[3:]]])
