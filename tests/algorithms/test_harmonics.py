from copy import copy

import numpy as np
import pytest

from hydrotone.algorithms.harmonics import Families, Tone
from hydrotone.algorithms.ignore import Ignored
from hydrotone.algorithms.simulate import random_ship


def update(families, time_s, frequency_hz, first_track=0):
    """`frequency_hz` is a list, or a map by track."""
    by_track = frequency_hz if isinstance(frequency_hz, dict) else dict(enumerate(frequency_hz, first_track))
    found = families.update(time_s, {track: Tone(hz, 15.0) for track, hz in by_track.items()})
    return {track: copy(family) for track, family in found.items()}


def fundamentals(frequency_hz):
    families = Families()
    found = [update(families, time_s, frequency_hz) for time_s in range(4)][-1]
    return sorted({family.fundamental_hz for family in found.values()})


@pytest.mark.parametrize(
    ("frequency_hz", "expected_hz"),
    [
        ([], []),
        ([100.0], []),
        ([50.0, 100.02], [50]),
        ([120.0, 180.0, 300.0], [60]),
        ([50.0, 150.0, 250.0, 350.0], [50]),
        (25.0 * np.arange(41, 48), [25]),
        ([*20.0 * np.arange(1, 9), *30.25 * np.arange(1, 9)], [20, 30.25]),
        ([*6.3 * np.arange(1, 150), *9.71 * np.arange(1, 100)], [6.3, 9.71]),
        (0.9 * np.array([5, 6, 8, 11, 12, 13, 16, 18, 19, 24, 25, 29]), [0.9]),
    ],
    ids=["none", "one", "pair", "missing", "odd", "zoom", "near 2:3", "dense", "slow"],
)
def test_fundamentals(frequency_hz, expected_hz):
    assert fundamentals(frequency_hz) == pytest.approx(expected_hz, rel=0.002)


def test_an_unrelated_line_stays_out():
    assert set(update(Families(), 0, [31.0, 62.0, 77.7, 93.0, 155.0])) == {0, 1, 3, 4}


@pytest.mark.parametrize(("error_hz", "share"), [(0.03, 0.95), (0.3, 0.6)])
def test_two_ships_among_unrelated_lines(error_hz, share):
    random, right = np.random.default_rng(0), []
    for _ in range(100):
        ships = [random_ship(random, 0) for _ in range(2)]
        sent_hz = [line.frequency_hz for ship in ships for line in ship.lines] + list(random.uniform(10, 1000, 4))
        expected_hz = sorted(ship.fundamental_hz for ship in ships)
        right.append(fundamentals(random.normal(sent_hz, error_hz)) == pytest.approx(expected_hz, rel=0.01))
    assert np.mean(right) >= share


@pytest.mark.parametrize("count", [3, 10, 60])
def test_unrelated_lines_rarely_form_a_family(count):
    random = np.random.default_rng(count)
    assert sum(bool(fundamentals(np.exp(random.uniform(2, 7, count)))) for _ in range(200)) <= 4


def test_numbers_last_through_doppler_and_a_fade_and_are_not_used_again():
    families, orders = Families(first_number=500), np.arange(2, 8)
    seen = set()
    for time_s in range(60):
        found = update(families, time_s, [*(30 - 0.005 * time_s) * orders, *(44.7 + 0.007 * time_s) * orders])
        seen |= {(round(family.fundamental_hz / 15), family.number) for family in found.values()}
    numbers = dict(seen)
    assert len(seen) == 2
    assert sorted(numbers.values()) == [500, 501]
    assert update(families, 100, 29.7 * orders, first_track=50)[50].number == numbers[2]
    assert update(families, 300, 29.7 * orders, first_track=70)[70].number == 502


def test_a_family_keeps_its_number_when_odd_harmonics_lower_its_fundamental():
    families, even_hz = Families(), [40.0, 80.0, 120.0, 160.0]
    before = update(families, 0, even_hz)[0]
    after = [update(families, time_s, [*even_hz, 60.0, 100.0, 140.0])[0] for time_s in range(1, 15)][-1]
    later = [update(families, time_s, even_hz)[0] for time_s in range(15, 100)][-1]
    assert [each.fundamental_hz for each in (before, after, later)] == pytest.approx([40, 20, 20])
    assert before.number == after.number == later.number


@pytest.mark.parametrize("fundamental_hz", [1.755, 8.31])
def test_a_comb_whose_teeth_fade_in_and_out_is_one_family_to_its_last_tooth(fundamental_hz):
    random, families, orders = np.random.default_rng(0), Families(), np.arange(4, 50)
    phases, periods_s = random.uniform([0, 40], [7, 200], (len(orders), 2)).T
    told = []
    for time_s in range(600):
        up = np.sin(phases + 2 * np.pi * time_s / periods_s) > min(time_s / 500 - 0.1, 0.97)
        heard_hz = fundamental_hz * (1 - 0.005 * np.tanh((time_s - 200) / 50))
        tones = {order: order * heard_hz + random.normal(0, 0.02) for order in orders[up].tolist()}
        found = update(families, time_s, tones)
        told += [(found[track].number, found[track].fundamental_hz / heard_hz) for track in tones if time_s > 200]
    assert {number for number, _ in told} == {1}
    assert [ratio for _, ratio in told] == pytest.approx(np.ones(len(told)), abs=0.005)


def test_a_comb_that_sweeps_past_a_pumps_fundamental_does_not_swallow_it():
    families, pump = Families(), {100 + order: 73.3 * order for order in (1, 2, 3)}
    for time_s in range(260):
        comb = {order: order * max(7.39 - time_s / 3000, 7.33) for order in (3, 7, 8, 9, 11, 15, 16, 24)}
        found = update(families, time_s, pump | (comb if time_s > 70 else {}))
    assert (found[101].fundamental_hz, found[3].fundamental_hz) == pytest.approx((73.3, 7.33), rel=0.001)


def test_like_combs_on_two_bearings_are_two_families():
    tones = {10 * ship + order: Tone(21.0 * order, 15.0, 40.0 + 90 * ship) for ship in (0, 1) for order in range(2, 8)}
    families = Families()
    found = [families.update(time_s, tones) for time_s in range(40)][-1]
    assert {(track // 10, family.number) for track, family in found.items()} == {(0, 1), (1, 2)}


@pytest.mark.parametrize(
    ("rules", "covered_hz", "kept_hz"),
    [
        ((), [], [50]),
        (("120",), [119.6, 120.5], [118.5, 240]),
        (("49-51", "312.5"), [49, 51, 312.4], [48.9, 51.1]),
        (("50x",), [49.95, 100.1, 950 * 1.001, 950 * 0.999], [0.1, 25, 51, 953]),
        (("2x",), [1000.1], [1000.5, 1001]),
    ],
)
def test_ignore(rules, covered_hz, kept_hz):
    assert all(map(Ignored(rules).covers, covered_hz))
    assert not any(map(Ignored(rules).covers, kept_hz))
