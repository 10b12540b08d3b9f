"""Signatures that are drawn at random, so that hundreds take no time."""

from dataclasses import replace

import numpy as np

from hydrotone.algorithms.vessels.recognition import likeness, recognise
from hydrotone.algorithms.vessels.signature import Signature


def hull(random):
    """All share one generator's speed."""
    orders = random.choice(np.arange(3, 45), 18, replace=False)
    generator_hz = 12.0 * random.choice(np.arange(3, 15), 3, replace=False)
    shaft_hz, gearing, blades = random.uniform(1.5, 3), random.choice([1, random.uniform(2, 3)]), random.integers(4, 6)
    return shaft_hz, gearing, int(blades), orders, generator_hz, random.uniform(-60, -42, 21)


def heard(random, of, share=0.9):
    """At another speed, with the quietest lines lost and a few strays."""
    shaft_hz, gearing, blades, orders, generator_hz, levels_db = of
    shaft_hz *= random.uniform(0.85, 1.15)
    hz = random.normal([*orders * shaft_hz * gearing, *generator_hz, *random.uniform(20, 300, 2)], 0.01)
    levels_db = random.normal([*levels_db, -55, -55], 3) + random.uniform(-4, 4) * np.log(hz)
    kept = np.argsort(-levels_db)[: round(share * len(hz))]
    kept = kept[np.argsort(hz[kept])]
    return Signature(hz[kept].tolist(), levels_db[kept].tolist(), shaft_hz * gearing, shaft_hz, blades)


def test_ships_are_known_again_and_strangers_are_not():
    random = np.random.default_rng(0)
    hulls = [hull(random) for _ in range(60)]
    known = [(str(number), heard(random, each)) for number, each in enumerate(hulls[:30])]
    matches = [recognise(heard(random, each, 0.8), known) for each in hulls]
    assert all(match.name == str(number) for number, match in enumerate(matches) if match)
    assert sum(map(bool, matches)) >= 26


def test_a_propeller_alone_or_one_of_two_sisters_is_not_named():
    random = np.random.default_rng(1)
    ferry = hull(random)
    before, again = heard(random, ferry), heard(random, ferry)
    assert recognise(again, [("ferry", before)]).name == "ferry"
    assert recognise(again, [("ferry", before), ("sister", before)]) is None
    assert recognise(replace(again, lines_hz=[], lines_db=[], fundamental_hz=None), [("ferry", before)]) is None
    assert recognise(again, []) is None


def test_rtfm_features_tip_the_odds_but_not_for_another_band_or_a_ship_without_lines():
    random = np.random.default_rng(2)
    plain = heard(random, hull(random))
    low, high = (replace(plain, rtfm_db=db, rtfm_band_hz=[4.0, 250.0]) for db in ([20.0, 0.0], [0.0, 20.0]))
    assert likeness(low, high) < likeness(low, plain) == likeness(plain, plain) < likeness(low, low)
    assert likeness(low, replace(high, rtfm_band_hz=[4.0, 1000.0])) == likeness(plain, plain)
    hum_alone = replace(low, lines_hz=[], lines_db=[], fundamental_hz=None)
    assert likeness(hum_alone, hum_alone) == likeness(hum_alone, replace(hum_alone, rtfm_db=[]))
