"""Passages and names against simulated truth: ships are named, and some come back among strangers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from hydrotone.algorithms.simulate import Line, Propeller, Sea, Ship, Water, ring_array
from hydrotone.algorithms.vessels.recognition import STRANGER_ODDS, likeness, recognise, rtfm_likeness
from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.stream.inputs.sources.simulated import SeaSource
from hydrotone.stream.offline import recorded
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.pipeline import process
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.reader import Store
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.review.library import signature_of

_RATE = 4000
_CLOSEST_S, _AUDIBLE_S, _SCENE_S = 160.0, 130.0, 310.0
_MAINS_AND_PUMP = tuple(Line(hz, 22.0) for hz in (50.0, 100.0, 150.0, 73.3, 146.6, 219.9))
_WIND_DB = 60.0  # in an hour, which makes 1.1 dB in a scene
_TONELESS_EVERY = 6


class Hull(NamedTuple):
    """What a ship keeps from one visit to the next."""

    propeller: Propeller
    gearing: float
    teeth_db: dict[int, float]  # by order
    generator: tuple[Line, ...]


class Visit(NamedTuple):
    ship: Ship
    told: list[Passage]  # nearest first
    signature: Signature | None  # of the nearest, as `library add` keeps it


def run(out: Path, quick: bool) -> list[Table]:
    return score(1, 1, 0) if quick else [*score(32, 22, 18), rtfm_worth(_twice_heard(12))]


def score(named: int, returning: int, strangers: int, seed: int = 0) -> list[Table]:
    random = np.random.default_rng(seed)
    hulls = [_hull(random, number % _TONELESS_EVERY == _TONELESS_EVERY - 1) for number in range(named + strangers)]
    first = [visit(random, hull) for hull in hulls[:named]]
    again = {number: visit(random, hulls[number]) for number in (*range(returning), *range(named, len(hulls)))}
    return [_passages([*first, *again.values()]), _names(first, again)]


def _hull(random: np.random.Generator, is_toneless: bool) -> Hull:
    """A third have a slow engine on the shaft, and the others a gearbox."""
    is_direct, blades = random.random() < 1 / 3, int(random.choice([3, 4, 4, 4, 5, 5, 6]))
    depths = random.uniform(0.02, 0.09, 2 * blades)
    depths[[0, blades - 1]] = random.uniform([0.04, 0.14], [0.14, 0.3])
    shaft_hz = random.uniform(1.1, 2.0) if is_direct else random.uniform(2, 6)
    propeller = Propeller(shaft_hz, blades, depths=tuple(depths.tolist()))
    if is_toneless:
        return Hull(propeller, 1.0, {}, ())
    gearing = 1.0 if is_direct else random.uniform(2, 3.5)
    orders = np.arange(int(np.ceil(12 / (shaft_hz * gearing))), min(int(215 / (shaft_hz * gearing)), 60))
    teeth = random.choice(orders, int(len(orders) * random.uniform(0.35, 0.7)), replace=False)
    # Generators run at a few standard speeds, so strangers share their lines.
    generator_hz = random.choice([12.0, 12.5, 15.0]) * random.choice(np.arange(2, 16), 3, replace=False)
    generator = tuple(Line(hz, random.uniform(14, 26)) for hz in generator_hz)
    return Hull(propeller, gearing, {int(order): random.uniform(12, 30) for order in teeth}, generator)


def visit(random: np.random.Generator, hull: Hull, rtfm: bool = False) -> Visit:
    """At its own speed, range and loudness, in its own water, over hum and a rising wind."""
    pace, louder_db = random.uniform(0.88, 1.12), random.uniform(-5, 3)
    propeller = replace(hull.propeller, shaft_hz=hull.propeller.shaft_hz * pace, excess_db=9 + louder_db)
    fundamental_hz = propeller.shaft_hz * hull.gearing
    sent = [*(Line(order * fundamental_hz, snr_db) for order, snr_db in hull.teeth_db.items()), *hull.generator]
    ship = Ship(
        tuple(replace(line, snr_db=line.snr_db + louder_db + random.normal(0, 2)) for line in sent),
        propeller,
        fundamental_hz if hull.teeth_db else None,
        closest_s=_CLOSEST_S + random.uniform(-15, 15),
        closest_m=random.uniform(150, 500),
        speed_m_s=7 * pace,
        audible_s=_AUDIBLE_S,
        wander=random.uniform(0, 0.001),
    )
    depth_m = random.uniform(40, 150)
    water = Water(depth_m, depth_m * random.uniform(0.4, 0.9), random.uniform(4, 8))
    sea = Sea(_RATE, ring_array(1), [ship], int(random.integers(2**30)), _MAINS_AND_PUMP, wind_db=_WIND_DB, water=water)
    return _analysed(ship, sea, rtfm)


def _analysed(ship: Ship, sea: Sea, rtfm: bool) -> Visit:
    with TemporaryDirectory() as folder:
        source, settings = SeaSource(sea, _SCENE_S), Settings(band=(0, 250), stride=0.25, rtfm=rtfm, out=Path(folder))
        for _ in recorded(process(source, settings), source, settings):
            pass
        store = Store(folder)
        run = store.runs()[0].run
        told = sorted(store.passages(run), key=lambda each: abs(each.peak_s - ship.closest_s))
        return Visit(ship, told, signature_of(store, run, told[0]) if told else None)


def _passages(visits: Sequence[Visit]) -> Table:
    found = [(visit.ship, visit.told[0]) for visit in visits if visit.told]
    propellers = [(ship.propeller, told) for ship, told in found if ship.propeller]
    rows: list[list[str | float]] = [
        ["Passages", len(found), sum(len(visit.told[1:]) for visit in visits), len(visits) - len(found), ""]
    ]
    for name, unit, tolerance, errors in (
        ("`peak_s`", "s", 15, [told.peak_s - ship.closest_s for ship, told in found]),
        ("`fundamental_hz`", "%", 1, [_off(t.fundamental_hz, s.fundamental_hz) for s, t in found if s.fundamental_hz]),
        ("`shaft_hz`", "%", 1, [_off(told.shaft_hz, truth.shaft_hz) for truth, told in propellers]),
        ("`blades`", "%", 0, [_off(told.blades, truth.blades) for truth, told in propellers]),
        ("`speed_m_s`", "%", 20, [_off(told.speed_m_s, ship.speed_m_s) for ship, told in found if ship.lines]),
        ("`closest_m`", "%", 35, [_off(told.closest_m, ship.closest_m) for ship, told in found if ship.lines]),
    ):
        given = np.abs([error for error in errors if error is not None])
        right = int(np.sum(given <= tolerance))
        spread = f"{np.median(given):.2g} {unit}, at most {given.max():.2g}" if len(given) and tolerance else ""
        label = f"{name} within {tolerance} {unit}" if tolerance else name
        rows.append([label, right, len(given) - right, len(errors) - len(given), spread])
    return Table(f"{len(visits)} passages", ["", "Right", "False or wrong", "Not given", "Median error"], rows)


def _off(found: float | None, true: float | None) -> float | None:
    return 100 * (found / true - 1) if found and true else None


def _names(first: Sequence[Visit], again: dict[int, Visit]) -> Table:
    known = [(str(number), visit.signature) for number, visit in enumerate(first) if visit.signature]
    counts = {name: [0, 0, 0] for name in ("Returning, with lines", "Returning, without lines", "Strangers")}
    for number, visit in again.items():
        match = recognise(visit.signature, known) if visit.signature else None
        name = "Strangers" if number >= len(first) else f"Returning, with{'' if visit.ship.lines else 'out'} lines"
        counts[name][2 if not match else 0 if match.name == str(number) else 1] += 1
    header = ["Ships", "Named rightly", "Named wrongly", "Left unnamed"]
    return Table(f"Names, from a library of {len(known)}", header, [[name, *row] for name, row in counts.items()])


def _twice_heard(count: int) -> list[list[Signature]]:
    random = np.random.default_rng(1)
    hulls = (_hull(random, is_toneless=False) for _ in range(count))
    pairs = ([visit(random, hull, rtfm=True).signature for _ in range(2)] for hull in hulls)
    return [[first, again] for first, again in pairs if first and again]


def rtfm_worth(pairs: Sequence[Sequence[Signature]]) -> Table:
    """Each ship's second visit against every first one. Also without the propeller, as most real ones are."""
    is_own = np.eye(len(pairs), dtype=bool)
    rtfm = np.array([[rtfm_likeness(again, first) or 0.0 for first, _ in pairs] for _, again in pairs])
    scores = {"RTFM likeness alone": rtfm}
    left_out: dict[str, dict[str, Any]] = {
        "Lines": {"shaft_hz": None, "blades": None, "rtfm_db": []},
        "Lines and RTFM": {"shaft_hz": None, "blades": None},
        "Lines and propeller": {"rtfm_db": []},
        "Lines, propeller and RTFM": {},
    }
    for name, changes in left_out.items():
        these = [[replace(each, **changes) for each in pair] for pair in pairs]
        odds = np.array([[likeness(again, first) for first, _ in these] for _, again in these])
        scores[name] = odds - STRANGER_ODDS - np.log(len(pairs))
    rows: list[list[str | float]] = []
    for name, each in scores.items():
        own, others = each[is_own], each[~is_own]
        named = "" if each is rtfm else int(np.sum(own > 0))
        first = int(np.sum(each.argmax(axis=1) == np.arange(len(pairs))))
        rows.append([name, first, named, f"{own.min():.2f}", f"{others.max():.2f}"])
    header = ["Compared by", "Own ship nearest", "Named", "Lowest for its own ship", "Highest for another"]
    return Table(f"What RTFM features add, for {len(pairs)} ships that return", header, rows)
