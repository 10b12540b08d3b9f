"""The parts of the beams, against dense algebra and plain geometry."""

import numpy as np
import pytest

from hydrotone.algorithms.beams.cover import cover
from hydrotone.algorithms.beams.modes import Modes
from hydrotone.algorithms.beams.nulling import null
from hydrotone.algorithms.beams.sources import Contact, SourceTracker
from hydrotone.algorithms.bearings.aperture import Aperture, toward
from hydrotone.algorithms.simulate.plane_waves import line_array
from hydrotone.algorithms.simulate.scenes import ring_array

ARC = np.linspace(-0.5, 0.5, 16)
LAYOUTS = {
    "line": line_array(32),
    "aliased line": line_array(16, 5),
    "bent": 20 * np.column_stack([np.sin(ARC), np.cos(ARC), 0 * ARC]),
    "plane": ring_array(16),
    "solid": np.random.default_rng(0).uniform(-2, 2, (12, 3)),
    "vertical": line_array(24)[:, ::-1],
}


def complex_noise(rng, *shape):
    return (rng.standard_normal((*shape, 2)) @ [1, 1j] / np.sqrt(2)).astype(np.complex64)


def wave(sine, channels=24):
    return np.exp(1j * np.pi * sine * np.arange(channels)).astype(np.complex64)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_direction_is_within_two_decibels_of_a_beam(layout):
    positions, rng = LAYOUTS[layout], np.random.default_rng(0)
    beams = cover(Aperture(positions), 1.2, 1.8)
    assert beams.steepest_deg == 90
    directions = toward(rng.uniform(0, 360, 2000), np.degrees(np.arcsin(rng.uniform(-1, 1, 2000))))
    for wavenumber in 1.2, 1.5, 1.8:
        waves, steering = (np.exp(1j * wavenumber * each @ positions.T) for each in (directions, beams.slownesses))
        loss_db = -20 * np.log10(abs(waves @ steering.conj().T).max(axis=1) / len(positions))
        assert loss_db.mean() < 0.8
        assert np.percentile(loss_db, 99) < 2


def test_a_line_array_needs_no_more_beams_above_its_aliasing_frequency():
    assert len(cover(Aperture(line_array(16)), 15, 16).slownesses) < 2.2 * 16


def test_a_safe_beam_is_the_dense_minimum_variance_one():
    vectors, strengths = np.linalg.qr(np.array([wave(0.3), wave(-0.5)]).T).Q, np.array([1e4, 50], np.float32)
    dense = np.linalg.solve(np.eye(24) + (vectors * strengths) @ vectors.conj().T, wave(0))
    (weights,), _ = null(wave(0)[None], vectors, strengths)
    assert weights == pytest.approx(dense / np.vdot(wave(0), dense), abs=1e-5)


@pytest.mark.parametrize("sharp", [False, True])
def test_a_loud_source_heard_through_bad_hydrophones_is_not_nulled(sharp):
    heard = wave(0.005) * (1 + 0.1 * complex_noise(np.random.default_rng(0), 24))
    (weights,), _ = null(wave(0)[None], (heard / np.linalg.norm(heard))[:, None], np.array([1e6]), sharp)
    assert abs(np.vdot(weights, heard)) > (0.8 if sharp else 0.95)


def test_modes_hold_a_ship_and_leave_out_a_line():
    rng = np.random.default_rng(0)
    spectra = complex_noise(rng, 24, 1200) + 30 * np.outer(wave(0.3), complex_noise(rng, 1200))
    spectra[:, 597:604] += 100 * wave(-0.4)[:, None]
    modes = Modes(24, 24, 1200, cell=2)
    modes.fit(spectra)
    assert modes.noise == pytest.approx(1, rel=0.2)
    assert modes.strengths.max(axis=1) == pytest.approx(24 * 900, rel=0.5)
    whitened = modes.whiten(spectra)
    assert np.mean(abs(wave(0.3).conj() @ whitened[:, :500]) ** 2) / 24 == pytest.approx(1, rel=0.3)
    assert abs(wave(-0.4).conj() @ whitened[:, 600]) / 24 == pytest.approx(100, rel=0.05)


def test_a_steady_source_keeps_its_number_through_a_gap():
    tracker = SourceTracker()
    for time_s in [*range(0, 30, 2), 80]:
        present = tracker.update(time_s, 2, [Contact(40, 3, 0.3, 15)], {})
    assert [each.number for each in present] == [1]


def test_a_ship_does_not_carry_off_the_source_of_lines_whose_bearing_it_comes_up_on():
    tracker = SourceTracker()
    for time_s in range(0, 160, 2):
        peaks = [Contact(41 + 0.5 * (time_s - 60), 3, 0.3, 15)] if time_s >= 60 else []
        present = tracker.update(time_s, 2, peaks, {7: Contact(40, 3, 0.3, 0)})
    assert [(each.number, round(each.course.at(time_s))) for each in present] == [(1, 40), (2, 90)]


def test_lines_beside_a_ship_take_a_number_only_once_they_are_clear_of_it():
    tracker, numbers = SourceTracker(), set()
    for time_s in range(0, 80, 2):
        present = tracker.update(time_s, 2, [Contact(65 + 0.3 * time_s, 22, 2, 12)], {7: Contact(40, 14, 1.4, 0)})
        numbers |= {each.number for each in present}
    assert numbers == {1, 2}
    assert round(present[1].course.at(time_s)) == 40
