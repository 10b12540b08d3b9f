"""The tracker alone, on lines that the test makes up."""

import numpy as np
import pytest

from hydrotone.algorithms.detect.measurement import Measurement
from hydrotone.algorithms.detect.tracking import Tracker


def short(time_s, hz, path=1, power=1.0, **others):
    others = {"swept_hz": (hz, hz), "steady": True} | others
    return Measurement("sbl", time_s, 2.5, hz, 0.03, 0.0, power, 100, np.ones((1, 1)), path=path, **others)


def long(time_s, hz, path=101, power=1.0):
    return Measurement("lofar", time_s, 8.0, hz, 0.003, 0.0, power, 100, np.ones((1, 1)), path=path)


def follow(seconds, shorts=lambda _: [], longs=lambda _: []):
    """For each second, what each present track reports."""
    tracker = Tracker(0.5)
    return [
        {track.number: (track.line.method, track.line.frequency_hz) for track in tracker.update(t, shorts(t), longs(t))}
        for t in range(seconds)
    ]


def test_a_line_that_both_lanes_see_is_one_track_with_the_surer_measurement():
    seen = follow(20, lambda t: [short(t, 100.04)], lambda t: [long(t, 100.0)] * (t >= 10))
    assert seen[:10] == [{1: ("sbl", 100.04)}] * 10
    assert seen[10:] == [{1: ("lofar", 100.0)}] * 10


@pytest.mark.parametrize(("away_s", "number"), [(100, 1), (280, 1), (320, 2)])
def test_a_line_keeps_its_number_through_a_fade_of_up_to_five_minutes(away_s, number):
    seen = follow(61 + away_s, longs=lambda t: [long(t, 100.0)] * (t < 60) + [long(t, 100.2, 102)] * (t >= 60 + away_s))
    assert seen[60:-1] == [{}] * away_s
    assert seen[-1] == {number: ("lofar", 100.2)}


def test_a_brief_sound_is_soon_ended_and_told():
    tracker = Tracker(0.5, first_number=7)
    (track,) = tracker.update(0, [short(0, 100)], [])
    assert (tracker.started, track.number) == ([track], 7)
    ended_at = [t for t in range(1, 60) if not tracker.update(t, [], []) and tracker.ended == [track]]
    assert ended_at == [16]


def test_another_frequency_is_another_track():
    assert follow(40, longs=lambda t: [long(t, 100.0) if t < 30 else long(t, 102.0, 102)])[-1].keys() == {2}


def test_a_blend_gives_way_to_the_lines_that_the_long_lane_tells_apart():
    def crowd(t):
        return [long(t, hz, 101 + k, 0.33) for k, hz in enumerate((99.6, 100.0, 100.4))] * (t >= 5)

    seen = follow(8, lambda t: [short(t, 100.05, steady=False)], crowd)
    assert seen[-1] == {1: ("lofar", 100.0), 2: ("lofar", 99.6), 3: ("lofar", 100.4)}


def test_the_peaks_that_a_wandering_line_leaves_in_a_long_window_are_no_tracks():
    def horns(t):
        return [long(t, 99.0, 101, 0.15), long(t, 101.0, 102, 0.15), long(t, 110.0, 103, 0.15)]

    seen = follow(5, lambda t: [short(t, 100.0, swept_hz=(99, 101))], horns)
    assert sorted(seen[-1].values()) == [("lofar", 110.0), ("sbl", 100.0)]


def test_a_pair_that_only_the_short_lane_resolves_stays_two_tracks():
    seen = follow(5, lambda t: [short(t, 100.0), short(t, 100.5, 2)], lambda t: [long(t, 100.25, power=2)] * (t > 1))
    assert seen[-1] == {1: ("sbl", 100.0), 2: ("sbl", 100.5)}


def test_a_steady_line_keeps_its_number_when_a_sweep_carries_off_its_short_path():
    def carried(t):
        return [short(t, 100.0 + 2 * max(t - 10, 0), sweeping=t > 10)]

    seen = follow(15, carried, lambda t: [long(t, 100.0)])
    assert seen[-1] == {1: ("lofar", 100.0), 2: ("sbl", 108.0)}
