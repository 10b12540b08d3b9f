import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from hydrotone.algorithms.simulate import Line, Propeller, Sea, Ship, ambient_db, demo_ships, ring_array

RATE = 4000


@given(st.lists(st.integers(0, 1500), min_size=1, max_size=6))
def test_any_split_gives_the_same_audio(sizes):
    whole, parts = (Sea(RATE, ring_array(3), demo_ships(1), seed=1, snaps_per_s=9) for _ in range(2))
    np.testing.assert_array_equal(np.concatenate([parts.read(size) for size in sizes]), whole.read(sum(sizes)))


def test_the_noise_has_the_stated_density_and_differs_by_sensor_and_seed():
    audio, other = (Sea(RATE, ring_array(2), seed=seed).read(40 * RATE) for seed in (0, 1))
    frequency_hz, density = signal.welch(audio[:, 0], RATE, nperseg=400)
    np.testing.assert_allclose(10 * np.log10(2 * density[2:-1]), ambient_db(frequency_hz[2:-1]), atol=0.8)
    assert np.abs(np.corrcoef([*audio.T, other[:, 0]]) - np.eye(3)).max() < 0.03


def test_a_line_follows_the_geometry():
    """A ship 100 m to the east that heads south, against the path of its sound found by iteration."""
    line, positions = Line(440.0, 90.0), np.array([[0, 0, 0], [7, -3, -20.0]])
    ship = Ship((line,), closest_s=4, closest_m=100, closest_bearing_deg=90, speed_m_s=10)
    audio = Sea(RATE, positions, [ship]).read(8 * RATE)
    time_s = np.arange(len(audio)) / RATE
    fits = []
    for column, (x, y, z) in reversed(list(enumerate(positions))):
        sent_s = time_s
        for _ in range(6):
            range_m = np.sqrt((100 - x) ** 2 + (-10 * (sent_s - 4) - y) ** 2 + z**2)
            sent_s = time_s - range_m / 1500
        fits.append(2 * (audio[:, column] * np.exp(-2j * np.pi * 440 * sent_s)).reshape(8, -1).mean(axis=1))
    amplitudes = 10 ** (line.level_db / 20) * (100 / range_m).reshape(8, -1).mean(axis=1)
    np.testing.assert_allclose(np.array(fits) * np.exp(-1j * np.angle(fits[0][0])), [amplitudes] * 2, rtol=0.005)
    np.testing.assert_allclose(ship.doppler(time_s), np.gradient(sent_s, time_s), atol=1e-6)
    np.testing.assert_allclose(ship.bearing_deg(time_s), np.degrees(np.arctan2(100, -10 * (sent_s - 4))), atol=1e-6)


def test_cavitation_reaches_the_nearer_sensor_first_and_beats_with_the_blades():
    ship = Ship(propeller=Propeller(4.0, 3, 30.0, (0, 0, 0.4)), closest_bearing_deg=0)
    far, near = Sea(RATE, np.array([[0, 0, 0], [0, 15, 0]]), [ship]).read(10 * RATE).T
    assert signal.correlate(far, near).argmax() - (len(near) - 1) == 15 / 1500 * RATE
    swell = np.abs(np.fft.rfft(np.abs(near)))
    assert 2 * swell[120] / swell[0] == pytest.approx(0.4, abs=0.03)


def test_a_ship_is_silent_outside_its_span_and_no_line_aliases():
    ship = Ship((Line(300, 60), Line(3500, 60)), closest_s=3, audible_s=1)
    seconds = Sea(RATE, ring_array(1), [ship]).read(5 * RATE).reshape(5, RATE)
    level = np.abs(np.fft.rfft(seconds)) * 2 / RATE
    assert (level[:, 300] > 0.01).tolist() == [False, False, True, True, False]
    assert level[:, 500].max() < 0.01
