from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotone.algorithms.demon import Rates, modulation_spectrum, propeller_rates
from hydrotone.algorithms.demon.envelope import Envelope, cavitation_band
from hydrotone.algorithms.simulate import Sea, random_ship, ring_array

RATE = 8000
TIME_S = np.arange(20 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.01, len(TIME_S))


def envelope(audio, rate=RATE, good=None):
    audio = audio.reshape(len(audio), -1).astype(np.float32)
    good = np.ones(audio.shape[1], bool) if good is None else good
    return Envelope(rate, audio.shape[1], cavitation_band(rate)).push(audio, good)


def spectrum(audio, **options):
    return modulation_spectrum(envelope(audio, **options), Envelope.rate)


def modulated(depths):
    return NOISE * (1 + sum(depth * np.cos(2 * np.pi * hz * TIME_S + hz) for hz, depth in depths.items()))


def test_the_band_follows_the_rate():
    assert [cavitation_band(rate) for rate in (3276.8, 4000, 384_000)] == [None, (1000, 1800), (2000, 10_000)]
    assert cavitation_band(3276.8, (500, 1500)) == (500, 1500)
    with pytest.raises(ValueError, match="by 4000 Hz"):
        cavitation_band(8000, (2000, 5000))
    with pytest.raises(ValueError, match="too narrow"):
        cavitation_band(8000, (2000, 2100))


@pytest.mark.parametrize("rate", [4000, 6553.6, 44_100])
def test_the_envelope_has_the_depth_and_phase_of_the_modulation(rate):
    time_s = np.arange(round(8 * rate)) / rate
    noise = np.random.default_rng(1).normal(0, 0.01, len(time_s))
    out = envelope(noise * (1 + 0.3 * np.cos(2 * np.pi * 10 * time_s)), rate)[:2100]
    fit = 2 * np.mean(out * np.exp(-2j * np.pi * 10 * np.arange(len(out)) / Envelope.rate))
    assert fit == pytest.approx(0.3, abs=0.04)


@given(st.lists(st.integers(0, RATE), max_size=6))
def test_any_split_gives_the_same_envelope(cuts):
    audio = NOISE[: 5 * RATE].reshape(-1, 5).astype(np.float32)
    stream = Envelope(RATE, 5, cavitation_band(RATE))
    parts = [stream.push(part, np.ones(5, bool)) for part in np.split(audio, sorted(cuts))]
    np.testing.assert_array_equal(np.concatenate(parts), envelope(audio))


def test_channels_that_cancel_or_are_bad_do_no_harm():
    ship = modulated({12: 0.2})
    found = spectrum(np.column_stack([100 * modulated({31: 0.9}), ship, -ship]), good=np.array([False, True, True]))
    assert found.power.argmax() * found.step_hz == 12
    assert found.power.max() == pytest.approx(0.2**2, rel=0.15)
    assert not spectrum(ship, good=np.array([False])).power.any()


def test_the_floor_is_the_mean_of_the_noise():
    found = spectrum(NOISE)
    assert np.mean(found.power / found.floor) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("depths", "expected"),
    [
        ({3.1: 0.08, 15.5: 0.3}, (3.1, 15.5, 5)),
        ({1.3: 0.3, 2.6: 0.08, 3.9: 0.06, 5.2: 0.2}, (1.3, 5.2, 4)),
        ({8: 0.07, 12: 0.07, 16: 0.3, 20: 0.07, 32: 0.1}, (4, 16, 4)),
        ({5: 0.08, 20: 0.2, 40: 0.3}, (5, 20, 4)),
        ({3: 0.05, 9: 0.2, 12: 0.2}, (3, None, None)),
        ({14: 0.3, 28: 0.1}, (None, 14, None)),
        ({1.7: 0.1, 3.4: 0.22, 5.1: 0.12, 6.8: 0.2, 8.5: 0.1, 10.2: 0.12}, (1.7, 6.8, 4)),
        ({4.4: 0.1, 8.8: 0.3, 17.6: 0.1}, (None, 8.8, None)),
    ],
    ids=["blade", "shaft", "no shaft line", "twice blade", "unclear", "blade alone", "second strongest", "octave"],
)
def test_rates(depths, expected):
    rates = propeller_rates(spectrum(modulated(depths)))
    assert (rates.shaft_hz, rates.blade_hz, rates.blades) == tuple(x and pytest.approx(x, rel=0.005) for x in expected)


def test_the_lines_of_a_direct_drive_settle_a_lone_blade_rate():
    lone = spectrum(modulated({8.75: 0.3}))
    rates = propeller_rates(lone, engines_hz=[12.3, 1.752])
    assert (rates.shaft_hz, rates.blades) == (pytest.approx(1.75, rel=0.002), 5)
    assert propeller_rates(lone, engines_hz=[1.9]).shaft_hz is None


def tones(frequencies_hz, amplitude):
    return sum(amplitude * np.sin(2 * np.pi * hz * TIME_S + hz**2) for hz in frequencies_hz)


def test_a_propeller_shows_under_loud_tones():
    rates = propeller_rates(spectrum(modulated({3.1: 0.08, 15.5: 0.3}) + tones([2000, 2023, 2700], 0.1)))
    assert (rates.shaft_hz, rates.blades) == (pytest.approx(3.1, rel=0.005), 5)


def test_pairs_of_ships_give_one_right_propeller_nine_times_in_ten():
    random, right = np.random.default_rng(0), 0
    for seed in range(20):
        ships = [replace(random_ship(random, random.uniform(0, 16)), lines=()) for _ in range(2)]
        rates = propeller_rates(spectrum(Sea(RATE, ring_array(1), ships, seed).read(16 * RATE)))
        truths = [(pytest.approx(ship.propeller.shaft_hz, rel=0.01), ship.propeller.blades) for ship in ships]
        right += (rates.shaft_hz, rates.blades) in truths
    assert right >= 18


@pytest.mark.parametrize(
    "make",
    [
        lambda random: NOISE,
        lambda random: 0 * NOISE,
        lambda random: NOISE * (TIME_S % 7 > 2),
        lambda random: NOISE + random.laplace(0, 1, len(NOISE)) * (random.random(len(NOISE)) < 30 / RATE),
        lambda random: NOISE * np.exp(np.cumsum(random.normal(0, 0.005, len(NOISE)))),
        lambda random: NOISE * (1 + 0.5 * np.sin(2 * np.pi * 0.2 * TIME_S)),
        lambda random: NOISE * (1 + 30 * (TIME_S % 0.7 < 0.02)),
        lambda random: NOISE + 0.5 * (TIME_S % 0.02 < 0.01),
        lambda random: NOISE * (1 + 0.8 * np.cos(2 * np.pi * 11 * TIME_S) * (abs(TIME_S - 9) < 1.5)),
        lambda random: NOISE + tones([2000, 2017.3], 0.003),
        lambda random: NOISE + tones([2000, 2004.5, 2018], 0.3),
        lambda random: NOISE + tones(23.7 * np.arange(50, 150), 0.003),
    ],
    ids=[
        "noise",
        "silence",
        "dropouts",
        "snaps",
        "drift",
        "swell",
        "clicks",
        "buzz",
        "burst",
        "beat",
        "loud beats",
        "comb",
    ],
)
def test_no_propeller_gives_no_rates(make):
    out = envelope(make(np.random.default_rng(2)))
    for end in range(600, len(out), 300):
        assert propeller_rates(modulation_spectrum(out[:end], Envelope.rate)) == Rates()
