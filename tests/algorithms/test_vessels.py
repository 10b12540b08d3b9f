"""Passages from lines that are worked out from the ships' truth, so that hours take no time."""

import math
import pickle
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from hydrotone.algorithms.demon import modulation_spectrum, propeller_rates
from hydrotone.algorithms.harmonics import Families, Tone
from hydrotone.algorithms.simulate import Line, Ship, random_ship
from hydrotone.algorithms.vessels.course import loudest_s
from hydrotone.algorithms.vessels.lines import Tonal
from hydrotone.algorithms.vessels.watch import Vessels

MAINS = Ship(tuple(Line(50.0 * order, 15.0) for order in (1, 2, 3, 5, 7)))
PUMP = Ship(tuple(Line(73.3 * order, 14.0) for order in (1, 2, 3)))


def ship(seed, closest_s, audible_s=150.0, **changes):
    return replace(random_ship(np.random.default_rng(seed), closest_s, audible_s), **changes)


def hear(ships, times, noise_db=lambda time_s: 0.0, bearings=False, fading_db=0.0, seed=0):
    """What a detector would report: lines over 3 dB SNR, each on a new track after a loss."""
    random, numbers, families = np.random.default_rng(seed), count(1), Families()
    times = np.asarray(times, float)
    truth = [(s, 20 * np.log10(s.gain(times) + 1e-9), s.doppler(times), s.bearing_deg(times)) for s in ships]
    fades = {line: random.uniform([0, 40], [7, 150]) for s in ships for line in s.lines}
    tracks = {}
    for n, time_s in enumerate(times.tolist()):
        heard = {}
        for source, gain_db, doppler, bearing_deg in truth:
            for line in source.lines if gain_db[n] > -60 else ():
                phase, period_s = fades[line]
                change_db = gain_db[n] + random.normal(0, 0.5)
                change_db += fading_db * math.sin(phase + math.tau * time_s / period_s) * bool(source.speed_m_s)
                if (snr_db := line.snr_db + change_db - noise_db(time_s)) > 3:
                    hz = line.frequency_hz * doppler[n] + random.normal(0, 0.03)
                    bearing = bearing_deg[n] + random.normal(0, 2) if bearings else None
                    track, level_db = tracks.get(line) or next(numbers), line.snr_db - 70 + change_db
                    heard[line] = Tonal(track, time_s, hz, 0.03, level_db, snr_db, bearing_deg=bearing)
        tracks = {line: tonal.track for line, tonal in heard.items()}
        yield time_s, grouped(families, time_s, heard.values()), -45 + noise_db(time_s) + random.normal(0, 0.2)


def grouped(families, time_s, tonals):
    found = families.update(time_s, {t.track: Tone(t.frequency_hz, t.snr_db, t.bearing_deg) for t in tonals})
    kin = {track: {"family": each.number, "fundamental_hz": each.fundamental_hz} for track, each in found.items()}
    return [tonal._replace(**kin.get(tonal.track, {})) for tonal in tonals]


def cavitation_db(ships):
    return lambda time_s: 10 * math.log10(1 + sum(30 * float(each.gain(time_s)) ** 2 for each in ships))


def envelope(ships, seconds):
    """The logarithm of the amplitude of their noise and the sea's, 300 times a second."""
    time_s, power = np.arange(300 * seconds) / 300, 1.0
    for each in ships:
        turns = each.propeller.shaft_hz * each.engine_s(time_s - each.travel_s(time_s)[:, 0])
        swell = sum(depth * np.cos(math.tau * k * turns + k * k) for k, depth in enumerate(each.propeller.depths, 1))
        power = power + 30 * (each.gain(time_s) * (1 + swell)) ** 2
    return np.log(power + 0 * time_s) / 2 + np.random.default_rng(0).normal(0, 0.3, len(time_s))


def passages(seconds, first_number=1, envelope=None):
    """The ends, after checking that each start has one."""
    vessels, events = Vessels(first_number), []
    for second in seconds:
        if envelope is not None and (end_s := int(second[0])) % 4 == 3:
            spectrum = modulation_spectrum(envelope[: 300 * end_s][-7200:], 300)
            vessels.hear_modulation(None, (max(end_s - 24, 0), end_s), spectrum, propeller_rates(spectrum))
        events += vessels.update(*second)
    events += vessels.finish(second[0])
    starts, ends = ([facts for event, facts in events if event == name] for name in ("vessel_start", "vessel_end"))
    assert [e.vessel for e in starts] == sorted(e.vessel for e in ends) == [first_number + n for n in range(len(ends))]
    assert all(e.start_s <= e.peak_s <= e.end_s for _, e in events)
    return sorted(ends, key=lambda event: event.peak_s)


def assert_tell_of(events, ships, within_s=15):
    assert [e.fundamental_hz for e in events] == pytest.approx([s.fundamental_hz for s in ships], rel=0.01)
    assert [e.peak_s for e in events] == pytest.approx([s.closest_s for s in ships], abs=within_s)


def test_a_night_of_hum_wind_and_fading_ships_is_three_passages():
    ships = [ship(1, 400), ship(2, 1100), ship(3, 2100)]
    wind = lambda time_s: time_s / 240  # noqa: E731
    events = passages(hear([MAINS, PUMP, *ships], range(1, 2600), wind, fading_db=5), first_number=700)
    assert_tell_of(events, ships, within_s=3)
    for event, truth in zip(events, ships, strict=True):
        assert (event.speed_m_s, event.closest_m) == pytest.approx((abs(truth.speed_m_s), truth.closest_m), rel=0.08)
        assert truth.start_s <= event.start_s < truth.closest_s - 60
        assert truth.closest_s + 60 < event.end_s <= truth.end_s


@pytest.mark.parametrize(("hum", "seconds"), [(MAINS, 60), (PUMP, 700)])
def test_hum_is_no_vessel(hum, seconds):
    assert passages(hear([hum], range(1, seconds))) == []


def test_hum_that_stops_with_a_dead_input_is_no_vessel():
    seconds = hear([PUMP], range(1, 800))
    assert passages((second[0], [], -300.0) if 60 < second[0] < 150 else second for second in seconds) == []


def test_hum_that_a_ship_has_hidden_is_still_hum():
    passing = ship(4, 400, lines=tuple(replace(line, snr_db=45) for line in ship(4, 400).lines))
    cavitation = lambda time_s: 20 * float(passing.gain(time_s))  # noqa: E731
    (event,) = passages(hear([PUMP, passing], range(1, 900), cavitation))
    assert event.end_s < passing.end_s + 10


def test_hum_that_a_harmonic_has_covered_does_not_prolong_the_passage():
    passing = Ship(tuple(Line(36.65 * order, 35) for order in (1, 2, 3, 5, 7)), closest_s=100, audible_s=40)
    seconds = list(hear([PUMP, passing], range(1, 400)))
    for _, lines, _ in seconds:  # the detector sees only the louder of two lines at 73.3 Hz
        twins = sorted((line for line in lines if abs(line.frequency_hz - 73.3) < 1), key=lambda x: x.level_db)
        lines[:] = [line for line in lines if line not in twins[:-1]]
    (event,) = passages(seconds)
    assert event.end_s <= passing.end_s


def test_a_machine_that_starts_and_stays_becomes_background():
    later = ship(5, 2300)
    seconds = [*hear([], range(1, 100)), *hear([PUMP, later], range(100, 2600, 2))]
    machine, passage = passages(seconds)
    assert machine.end_s < 2000
    assert_tell_of([passage], [later])


@pytest.mark.parametrize(("bearings", "second_s"), [(False, 340), (True, 210)])
def test_two_ships_that_overlap_are_two_vessels(bearings, second_s):
    ships = [ship(6, 180, closest_bearing_deg=40, speed_m_s=6), ship(7, second_s, closest_bearing_deg=200, speed_m_s=6)]
    events = passages(hear(ships, range(1, 600), bearings=bearings))
    assert_tell_of(events, ships)
    for event, truth in zip(events, ships, strict=True):
        assert event.bearing_deg == (pytest.approx(truth.bearing_deg(event.peak_s), abs=3) if bearings else None)


@pytest.mark.parametrize("bearings", [False, True])
def test_one_ship_with_two_engines_is_one_vessel(bearings):
    passing = ship(8, 200)
    passing = replace(passing, lines=passing.lines + tuple(Line(67.7 * order, 14) for order in range(1, 6)))
    assert_tell_of(passages(hear([passing], range(1, 450), bearings=bearings)), [passing])


@pytest.mark.parametrize("closest_s", [-30, 60])
def test_a_ship_that_is_there_at_the_start_is_announced_while_it_passes(closest_s):
    seconds = list(hear([MAINS, ship(9, closest_s)], range(1, 300)))
    vessels = Vessels()
    assert "vessel_start" in [event for second in seconds[:90] for event, _ in vessels.update(*second)]
    assert [event.start_s for event in passages(seconds)] == [1]


def test_steady_lines_are_a_vessel_if_they_stop_or_the_stream_is_short():
    (short,) = passages(hear([PUMP], range(1, 40)))
    (stopped,) = passages([*hear([PUMP], range(1, 200)), *hear([], range(200, 700))])
    assert (short.start_s, short.end_s, short.lines) == (1, 39, 3)
    assert (stopped.start_s, stopped.end_s, stopped.lines) == (1, 199, 3)


def test_a_fade_or_a_short_gap_does_not_split_a_passage():
    passing = ship(10, 500, 450, closest_m=900)
    faded = lambda time_s: 40.0 * (480 < time_s < 520)  # noqa: E731
    seconds = [(time_s, lines, -45.0) for time_s, lines, _ in hear([passing], range(1, 1100), faded)]
    assert len(passages(seconds)) == 1
    assert len(passages(hear([passing], [time_s for time_s in range(1, 1100) if time_s % 300 < 60]))) == 1


def test_a_recorder_that_wakes_once_an_hour_tells_of_the_ship_it_caught():
    times = [hour * 3600 + second for hour in range(3) for second in range(1, 120)]
    passing = ship(12, 3660, 3000, closest_m=9000)
    (event,) = passages(hear([MAINS, passing], times))
    assert (event.start_s, event.end_s) == (3601, 3719)


def test_a_long_gap_ends_a_passage_where_the_audio_stopped():
    (event,) = passages(hear([ship(11, 200)], [*range(1, 200), *range(5000, 5100)]))
    assert event.end_s == 199


def test_broadband_noise_alone_is_a_vessel():
    passing = Ship(closest_s=400, closest_m=400, speed_m_s=7)
    noise = lambda time_s: 10 * math.log10(1 + 15 * float(passing.gain(time_s)) ** 2)  # noqa: E731
    (event,) = passages(hear([], range(1, 900), noise))
    assert (event.lines, event.fundamental_hz) == (0, None)
    assert event.peak_s == pytest.approx(400, abs=15)
    assert event.peak_db == pytest.approx(-33, abs=0.5)


@pytest.mark.parametrize(
    "level_db",
    [
        lambda time_s: -45 + time_s / 150,
        lambda time_s: -45 + 20 * (time_s % 30 < 4),
        lambda time_s: -45 + 12 * np.clip((300 - abs(time_s - 900)) / 60, 0, 1),
        lambda time_s: -45 + 10 * np.clip((time_s - 900) / 60, 0, 1),
        lambda time_s: -300 if 100 < time_s < 700 else -45,
    ],
    ids=["wind", "calls", "squall", "front", "silence"],
)
def test_other_broadband_changes_are_no_vessel(level_db):
    assert passages((time_s, [], level_db(time_s)) for time_s in range(1, 3600)) == []


def test_a_swell_of_noise_in_which_demon_finds_nothing_is_weather():
    assert passages(hear([], range(1, 700), cavitation_db([ship(1, 350)])), envelope=envelope([], 700)) == []


@pytest.mark.parametrize(
    "pitches_hz",
    [
        lambda time_s: [(15 - 0.05 * (time_s % 50)) * k for k in range(1, 7) if time_s % 50 < 20],
        lambda time_s: [18.0 * k for k in range(1, 5) if time_s % 60 < 18],
        lambda time_s: [(hz + 0.2 * math.sin(time_s / 30)) * k for hz in (91, 98.3, 104) for k in range(1, 6)],
    ],
    ids=["falling call", "level call", "three fish"],
)
def test_calls_and_hums_are_no_vessel(pitches_hz):
    families, seconds = Families(), []
    for time_s in range(1, 500):
        sounding = enumerate(pitches_hz(time_s) if 120 < time_s < 400 else [])
        tonals = [Tonal(track, time_s, hz, 0.03, -40.0, 30.0) for track, hz in sounding]
        seconds.append((time_s, grouped(families, time_s, tonals), -45.0))
    assert passages(seconds) == []


def test_a_whale_that_calls_while_a_ship_passes_keeps_its_lines():
    passing, seconds = ship(13, 200), []
    for time_s, tonals, level_db in hear([passing], range(1, 450)):
        call = [Tonal(9000, time_s, 45 - 0.15 * (time_s % 50), 0.03, -20.0, 40.0)] * (time_s % 50 < 20)
        seconds.append((time_s, tonals + call, level_db))
    (event,) = passages(seconds)
    assert 9000 not in event.tracks
    assert event.lines_hz == pytest.approx(sorted(line.frequency_hz for line in passing.lines), rel=5e-4)
    assert event.peak_db == pytest.approx(max(line.snr_db for line in passing.lines) - 70, abs=1.5)


def assert_have_the_propellers(events, ships):
    truths = [(pytest.approx(each.propeller.shaft_hz, rel=0.01), each.propeller.blades) for each in ships]
    assert [(event.shaft_hz, event.blades) for event in events] == truths


def test_a_steady_propeller_in_a_short_clip_is_a_vessel():
    moored = ship(14, 0, math.inf, speed_m_s=0)
    (event,) = passages(hear([], range(1, 21)), envelope=envelope([moored], 20))
    assert (event.start_s, event.end_s, event.evidence, event.speed_m_s) == (1, 20, "propeller", None)
    assert_have_the_propellers([event], [moored])


@pytest.mark.parametrize("with_lines", [(), (0,), (1,), (0, 1)])
def test_ships_that_follow_each_other_closely_keep_their_own_propellers(with_lines):
    ships = [ship(15, 250, 200), ship(16, 480, 200)]
    seconds = hear([ships[k] for k in with_lines], range(1, 800), cavitation_db(ships))
    events = passages(seconds, envelope=envelope(ships, 800))
    assert [event.peak_s for event in events] == pytest.approx([250, 480], abs=8)
    assert [bool(event.lines) for event in events] == [k in with_lines for k in (0, 1)]
    assert_have_the_propellers(events, ships)


def test_an_engine_that_wanders_gives_no_speed_but_still_its_propeller():
    passing, seconds = ship(17, 250, 200, wander=0.015), []
    for time_s, tonals, level_db in hear([passing], range(1, 550), cavitation_db([passing])):
        pace = float(passing.engine_speed(time_s))
        seconds.append((time_s, [tonal._replace(frequency_hz=tonal.frequency_hz * pace) for tonal in tonals], level_db))
    (event,) = passages(seconds, envelope=envelope([passing], 550))
    assert (event.peak_s, event.speed_m_s) == (pytest.approx(250, abs=5), None)
    assert_have_the_propellers([event], [passing])


def test_a_far_propeller_that_comes_and_goes_is_one_vessel():
    heard, calm = envelope([ship(14, 0, math.inf, speed_m_s=0)], 500), envelope([], 500)
    fading = np.where(np.arange(len(calm)) / 300 % 200 < 50, heard - heard.mean(), calm)
    assert len(passages(hear([], range(1, 500)), envelope=fading)) == 1


def test_the_closest_point_is_not_put_inside_a_gap():
    (event,) = passages(hear([ship(18, 300, 250)], [*range(1, 260), *range(350, 650)]))
    assert event.peak_s == pytest.approx(259, abs=8)


def test_memory_stays_bounded_under_endless_new_lines():
    vessels, sizes = Vessels(), []
    for time_s in range(0, 1800, 5):
        lines = [
            Tonal(track, time_s, 10 + track * 37.3 % 1e5, 0.03, -50.0, 20.0)
            for track in range(2 * time_s, 2 * time_s + 30)
        ]
        vessels.update(time_s, lines, -45.0)
        if time_s % 90 == 0:
            sizes.append(len(pickle.dumps(vessels)))
    assert max(sizes[14:]) < 1.25 * max(sizes[:14])


@pytest.mark.parametrize(("closest_s", "told_s"), [(-40, 0), (30, 30), (150, 150), (270, 270), (340, 300)])
def test_the_end_of_the_audio_does_not_push_the_loudest_moment_inwards(closest_s, told_s):
    time_s = np.arange(0.0, 301.0, 2.0)
    level_db = -20 * np.log10(np.hypot(500, 5 * (time_s - closest_s)))
    assert loudest_s(time_s, level_db) == pytest.approx(told_s, abs=5)
