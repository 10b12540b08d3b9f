"""Simulated ships through the whole pipeline."""

from itertools import islice, takewhile

import numpy as np
import pytest

from hydrotone.algorithms.simulate import Line, Sea, Ship, demo_ships, ring_array
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import Envelope
from hydrotone.stream.inputs.sources.simulated import SeaSource, SimulatedSource, write_demo_array
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.demon import DemonStage
from hydrotone.stream.stages.pipeline import process


def test_the_demo_shows_a_ship_and_a_close_pair_within_seconds(tmp_path):
    write_demo_array(tmp_path / "array.csv")
    settings = Settings(array=tmp_path / "array.csv", rtfm=False)
    last = {m.kind: m.body for m in takewhile(lambda m: m.end_s < 8, process(SimulatedSource(settings), settings))}
    moored, ship = islice(demo_ships(), 2)

    lines = last["tonals"].lines
    family = [line for line in lines if line.fundamental_hz == pytest.approx(ship.fundamental_hz, rel=0.01)]
    assert len(family) >= 7
    assert np.median([line.bearing_deg for line in family]) == pytest.approx(ship.bearing_deg(7), abs=5)
    for sent in moored.lines[:2]:
        assert any(abs(line.frequency_hz - sent.frequency_hz) < 0.2 for line in lines)
    assert last["demon"].shaft_hz == pytest.approx(ship.propeller.shaft_hz, rel=0.01)
    assert last["demon"].blades == ship.propeller.blades


def test_the_demo_refuses_another_rate():
    with pytest.raises(UserError, match="leave out --rate"):
        SimulatedSource(Settings(rate=48_000))


def test_a_passage_is_an_event_and_ignored_hum_is_not_reported():
    ship = Ship(tuple(Line(31.3 * order, 30) for order in (2, 3, 4, 6)), closest_s=25, audible_s=14)
    sea = Sea(1000, ring_array(1), [ship], hum=(Line(50, 30), Line(150, 30)))
    messages = list(process(SeaSource(sea, 42), Settings(band=(0, 200), ignore="50x", rtfm=False)))
    heard_hz = {round(line.frequency_hz) for m in messages if m.kind == "tonals" for line in m.body.lines}
    assert heard_hz == {63, 94, 125, 188}
    start, end = (m for m in messages if m.kind == "events" and hasattr(m.body, "vessel"))
    assert (start.body.event, end.body.event) == ("vessel_start", "vessel_end")
    assert ship.start_s < start.start_s < start.end_s < ship.end_s
    assert (end.body.fundamental_hz, end.body.lines) == (pytest.approx(31.3, rel=0.001), 4)


def demon_messages(spans, size):
    envelope, stage = np.random.default_rng(0).normal(0, 0.1, 12_000).astype(np.float32), DemonStage(Settings())
    for first, last in spans:
        for at in range(first, last, size):
            body = Envelope(envelope[at : min(at + size, last)], 300.0, [2000.0, 7200.0])
            yield from stage.process(
                Message("envelope", "run", at / 300, (at + len(body.samples)) / 300, None, 0, body)
            )


def test_demon_comes_each_second_spans_no_gap_and_ignores_the_split():
    spans = [(0, 8100), (9000, 10_000)]
    fine, coarse = (list(demon_messages(spans, size)) for size in (15, 1234))
    expected = [(max(0, end_s - 24), end_s) for end_s in range(2, 28)] + [(30, 32), (30, 33)]
    for one, other, span in zip(fine, coarse, expected, strict=True):
        assert (one.start_s, one.end_s) == pytest.approx(span)
        assert (other.start_s, other.end_s) == pytest.approx(span)
        np.testing.assert_array_equal(one.body.level_db, other.body.level_db)
