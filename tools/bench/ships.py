"""Families and DEMON against simulated truth, through the whole pipeline."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hydrotone.algorithms.simulate import Sea, random_ship, ring_array
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.sources.simulated import SeaSource
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.pipeline import process
from hydrotone.tools.bench.parts.harness import Table

_RATE = 16_000
_RUN_S = 25.0
_TOLERANCE = 0.01


def run(out: Path, quick: bool) -> list[Table]:
    runs = 1 if quick else 20
    return [ships(runs), noise(10.0 if quick else 300.0)]


def ships(runs: int) -> Table:
    rows: list[list[Any]] = []
    for name, count, excess_db in (("One ship", 1, 10.0), ("One ship", 1, -5.0), ("Two ships", 2, 10.0)):
        scores = np.sum([score_ships(seed, count, excess_db) for seed in range(runs)], axis=0).tolist()
        rows.append([name, f"{excess_db:g}", runs, *scores])
    header = ["Scene", "Cavitation over the sea, dB", "Runs", "Every fundamental within 1 %", "A false fundamental"]
    return Table("Ships", [*header, "Shaft rate and blades right", "Shaft rate or blades wrong"], rows)


def score_ships(seed: int, count: int, excess_db: float) -> list[Any]:
    """What the last messages say of `count` ships near their closest point, as in the columns of `ships`."""
    random = np.random.default_rng([seed, count])
    drawn = [random_ship(random, random.uniform(0, _RUN_S)) for _ in range(count)]
    propellers = [replace(ship.propeller, excess_db=excess_db) for ship in drawn if ship.propeller]
    passing = [replace(ship, propeller=propeller) for ship, propeller in zip(drawn, propellers, strict=True)]
    last = {message.kind: message.body for message in _messages(Sea(_RATE, ring_array(1), passing, seed), _RUN_S)}

    found = {line.fundamental_hz for line in last["tonals"].lines} - {None}
    fits = np.array([[_near(hz, ship.fundamental_hz) for hz in found] for ship in passing], bool)
    shaft_hz, blades = last["demon"].shaft_hz, last["demon"].blades
    fitting = any(_near(shaft_hz, truth.shaft_hz) and blades in (None, truth.blades) for truth in propellers)
    return [
        fits.any(axis=1).all(),
        not fits.any(axis=0).all(),
        fitting and bool(blades),
        bool(shaft_hz) and not fitting,
    ]


def noise(seconds: float) -> Table:
    rows: list[list[Any]] = []
    for name, sea in (
        ("Calm", Sea(_RATE, ring_array(1))),
        ("Rising wind and 20 snaps a second", Sea(_RATE, ring_array(1), seed=1, wind_db=12, snaps_per_s=20)),
    ):
        families, rates, vessels = set(), 0, 0
        for message in _messages(sea, seconds):
            body = message.body
            families |= {line.family for line in body.lines} if message.kind == "tonals" else set()
            rates += message.kind == "demon" and bool(body.shaft_hz or body.blade_hz)
            vessels += getattr(body, "event", None) == "vessel_start"
        rows.append([name, f"{seconds:g}", len(families - {None}), rates, vessels])
    return Table("Noise alone", ["Scene", "Seconds", "Families", "DEMON messages with a rate", "Vessels"], rows)


def _messages(sea: Sea, seconds: float) -> Iterator[Message[Any]]:
    return process(SeaSource(sea, seconds), Settings(rtfm=False))


def _near(found_hz: float | None, true_hz: float | None) -> bool:
    return found_hz is not None and true_hz is not None and abs(found_hz / true_hz - 1) <= _TOLERANCE
