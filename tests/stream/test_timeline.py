"""Where dated files lie in the stream: jitter, drift, gaps and overlaps."""

import numpy as np
import pytest

from hydrotone.stream.core.errors import UserError
from tests.recordings import (
    NOON,
    audio_of,
    dated,
    noise,
    opened,
    start_of,
    stretches_s,
    write,
    write_dated,
)


@pytest.mark.parametrize(
    ("starts_s", "seconds", "expected"),
    [
        ([0, 11, 19, 31, 40], 10, [(0, 50)]),
        ([0, 7, 14, 21, 29], 7.3, [(0, 36.5)]),
        ([0, 10, 27, 38], 10, [(0, 20), (27, 47)]),
        ([0, 300, 600], 60, [(0, 60), (300, 360), (600, 660)]),
        ([0, 10, 20, 30], 9, [(0, 9), (10, 19), (20, 29), (30, 39)]),
        ([0, 1, 3, 4], 1, [(0, 2), (3, 5)]),
    ],
    ids=["jitter", "rounded names", "a gap", "duty cycle", "short pauses", "a short file missing"],
)
def test_jitter_is_joined_and_gaps_are_kept(tmp_path, starts_s, seconds, expected):
    audio = write_dated(tmp_path, starts_s, seconds)
    source = opened(tmp_path)
    assert stretches_s(source) == expected
    assert source.seconds == len(starts_s) * seconds
    np.testing.assert_array_equal(audio_of(source), audio)
    for block in source.blocks():
        assert block.utc == pytest.approx(NOON.timestamp() + block.index / 100, abs=0.01)


def test_names_with_milliseconds_show_short_gaps(tmp_path):
    for name in ("120000_250", "120003_252", "120006_750"):
        write(tmp_path / f"PAM_20240601_{name}.wav", noise(3000))
    assert stretches_s(opened(tmp_path)) == [(0, 6), (6.5, 9.5)]


@pytest.mark.parametrize("ppm", [100, -100, 1000])
def test_utc_follows_the_names_when_the_clock_is_off_for_a_day(tmp_path, ppm):
    true_s = 1 / (1 + ppm * 1e-6)
    write_dated(tmp_path, [round(number * 600 * true_s) for number in range(144)], 600, rate=1)
    source = opened(tmp_path)
    assert source.span == (0, 86400)
    for index in range(0, 86400, 1234):
        assert next(source.cut(index, 86400).blocks()).utc == pytest.approx(NOON.timestamp() + index * true_s, abs=1)


@pytest.mark.parametrize(("step_s", "gaps"), [(14_401, 0), (14_403, 3), (14_406, 3)])
def test_a_pause_between_long_files_is_not_taken_for_drift(tmp_path, step_s, gaps):
    write_dated(tmp_path, range(0, 4 * step_s, step_s), 14_400, rate=1)
    source = opened(tmp_path)
    firsts = [piece.first_index for piece in source.pieces]
    assert np.count_nonzero(np.diff(firsts) - 14_400) == gaps
    for number, first in enumerate(firsts):
        utc = next(source.cut(first, first + 1).blocks()).utc
        assert utc == pytest.approx(NOON.timestamp() + number * step_s, abs=0.01)


def test_short_pauses_are_seen_after_hours_without_any(tmp_path):
    write_dated(tmp_path, range(0, 36_000, 3600), 3600, rate=1)
    write_dated(tmp_path, range(36_000, 36_072, 12), 10, rate=1)
    assert stretches_s(opened(tmp_path))[-2:] == [(36_048, 36_058), (36_060, 36_070)]


def test_an_overlap_is_read_once_and_reported(tmp_path):
    audio = write_dated(tmp_path, [0, 6], 10)
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), np.delete(audio, slice(1000, 1400), axis=0))
    assert "overlaps" in source.warnings[0]


@pytest.mark.parametrize(
    ("name", "channels", "rate", "cause"),
    [
        (dated(10), 1, 2000, f"{dated(10)} is at 2000 Hz"),
        (dated(10), 2, 1000, f"{dated(10)} has 2 channels"),
        (dated(4, prefix="other_"), 1, 1000, "two recorders"),
        (dated(0, prefix="other_"), 1, 1000, "same time.*--join"),
        ("F000001.wav", 1, 1000, "F000001.wav has none.*--join sequence"),
    ],
)
def test_files_that_do_not_fit_together_are_named(tmp_path, name, channels, rate, cause):
    write(tmp_path / dated(0), noise(10_000))
    write(tmp_path / name, noise(10_000, channels), rate)
    with pytest.raises(UserError, match=cause):
        opened(tmp_path)


@pytest.mark.parametrize("suffix", ["_part{}.wav", "_00{}.wav"])
def test_parts_that_share_a_time_can_be_joined_in_sequence(tmp_path, suffix):
    audio = noise(6000)
    for number in (1, 2):
        write(tmp_path / dated(0, suffix=suffix.format(number)), audio[3000 * number - 3000 : 3000 * number])
    source = opened(tmp_path, join="sequence")
    np.testing.assert_array_equal(audio_of(source), audio)
    assert start_of(source).startswith("2024-06-01T12:00:00")
