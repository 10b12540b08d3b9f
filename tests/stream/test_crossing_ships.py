"""Two ships at once on an array, through the whole pipeline."""

import itertools

import numpy as np
import pytest

from hydrotone.algorithms.simulate import Line, Propeller, Sea, Ship, demo_ships, ring_array
from hydrotone.stream import analyze
from hydrotone.stream.inputs.sources.simulated import write_demo_array

RATE, SECONDS = 2000, 150


def ship(fundamental_hz, orders, propeller, **course):
    return Ship(tuple(Line(fundamental_hz * order, 24) for order in orders), propeller, fundamental_hz, **course)


def test_ships_that_cross_in_bearing_keep_their_own_lines_and_shaft_rates(tmp_path):
    course = {"closest_m": 400, "audible_s": 250}
    east = Propeller(2.3, 4, 8, (0.1, 0.06, 0.06, 0.3)), {"closest_s": 65, "closest_bearing_deg": 50, "speed_m_s": 7}
    west = Propeller(3.7, 5, 8, (0.1, 0, 0.06, 0, 0.3)), {"closest_s": 85, "closest_bearing_deg": 50, "speed_m_s": -6}
    ships = [
        ship(hz, orders, propeller, **course, **own)
        for hz, orders, (propeller, own) in ((23.3, (14, 15, 17, 18, 20, 21), east), (37.9, (9, 10, 11, 14, 16), west))
    ]
    positions = ring_array(8)
    np.savetxt(tmp_path / "array.csv", positions, delimiter=",", header="x,y,z", comments="")
    audio = Sea(RATE, positions, ships).read(SECONDS * RATE)
    lanes = {"band": (300, 900), "stride": 0.25, "rtfm": False}
    results = analyze(audio, RATE, cores=1, array=tmp_path / "array.csv", **lanes)

    turns_deg = (ships[0].bearing_deg([0, SECONDS]) - ships[1].bearing_deg([0, SECONDS]) + 180) % 360 - 180
    assert turns_deg[0] < -60 < 60 < turns_deg[1]
    for row, truth in zip(sorted(results.vessels, key=lambda row: row.fundamental_hz), ships, strict=True):
        expected = (truth.fundamental_hz, truth.propeller.shaft_hz, truth.propeller.blades)
        assert (row.fundamental_hz, row.shaft_hz, row.blades) == pytest.approx(expected, rel=0.01)
        assert row.peak_s == pytest.approx(truth.closest_s, abs=12)
        assert row.bearing_deg == pytest.approx(truth.bearing_deg(row.peak_s), abs=5)
        own_hz = results.tracks.frequency_hz[results.tracks.vessel == row.vessel]
        assert {round(hz / truth.fundamental_hz, 1) for hz in own_hz} == {
            round(line.frequency_hz / truth.fundamental_hz) for line in truth.lines
        }


def test_a_ship_that_passes_in_front_of_a_moored_source_leaves_its_lines_behind(tmp_path):
    moored = Ship(tuple(Line(hz, 25) for hz in (312.0, 387.3, 441.7)), closest_bearing_deg=235)
    engine = tuple(Line(21.2 * order, 30) for order in (3, 5, 7, 9, 11))
    ship = Ship(engine, Propeller(3, 4), 21.2, 30, 260, closest_bearing_deg=220, speed_m_s=5.2, audible_s=80)
    np.savetxt(tmp_path / "ring.csv", 2 * ring_array(8), delimiter=",", header="x,y,z", comments="")
    audio = Sea(1250, 2 * ring_array(8), [moored, ship]).read(135 * 1250)
    results = analyze(audio, 1250, band=(0, 500), array=tmp_path / "ring.csv", rtfm=False)
    (vessel,) = results.vessels
    assert abs(vessel.peak_s - 30) < 8
    assert results.tracks.frequency_hz[results.tracks.vessel == vessel.vessel].max() < 300
    assert set(results.tables["sources"].source) == {1, 2}


def test_a_ship_that_comes_up_behind_a_moored_source_is_one_vessel(tmp_path):
    write_demo_array(tmp_path / "ring.csv")
    moored, _, ship = itertools.islice(demo_ships(2), 3)
    assert ship.bearing_deg(60) < moored.closest_bearing_deg < ship.bearing_deg(100)
    audio = Sea(4000, ring_array(8), [moored, ship], 2).read(135 * 4000)
    (vessel,) = analyze(audio, 4000, array=tmp_path / "ring.csv", rtfm=False).vessels
    assert vessel.shaft_hz == pytest.approx(ship.propeller.shaft_hz, rel=0.01)


def test_ships_on_different_bearings_are_two_though_their_propellers_are_alike(tmp_path):
    write_demo_array(tmp_path / "ring.csv")
    depths, course = (0.1, 0.06, 0.06, 0.3), {"closest_m": 1500, "speed_m_s": 4}
    first = Ship((), Propeller(3, 4, 12, depths), closest_s=30, closest_bearing_deg=50, audible_s=600, **course)
    second = Ship((), Propeller(3.06, 4, 10, depths), closest_s=125, closest_bearing_deg=200, audible_s=100, **course)
    audio = Sea(RATE, ring_array(8), [first, second]).read(SECONDS * RATE)
    results = analyze(audio, RATE, array=tmp_path / "ring.csv", band=(300, 900), stride=0.25, rtfm=False)
    assert list(results.vessels.shaft_hz) == pytest.approx([3, 3.06], rel=0.005)
