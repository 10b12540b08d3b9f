import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotone.algorithms.bearings import Beam, Beamformer, Direction
from tests.layouts import SOUND_SPEED, cloud, lead_s, line, ring, turn_deg

VERTICAL = line(16, (0, 0, -1.5))


def amplitudes(positions, hz, bearing_deg, elevation_deg=0.0, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    clean = np.exp(2j * np.pi * (hz * lead_s(positions, bearing_deg, elevation_deg) + rng.random((4, 1))))
    return clean + noise * (rng.standard_normal(clean.shape) + 1j * rng.standard_normal(clean.shape))


def locate(positions, hz, *args, **kwargs):
    heard = amplitudes(positions, hz, *args, **kwargs)
    return Beamformer(positions, SOUND_SPEED).locate(hz, heard, np.ones(len(positions), bool))


def bowed(bend_m):
    return line(32) + np.outer(np.linspace(-1, 1, 32) ** 2, [0, bend_m, 0])


@pytest.mark.parametrize(
    "positions", [ring(3, 0.8), ring(24, 5) + np.array([5e5, 5e6, -80]), ring(1000, 200)], ids=["3", "utm", "1000"]
)
@given(bearing=st.floats(0, 360), hz=st.floats(100, 450))
def test_a_level_array_gives_the_bearing_off_the_grid(positions, bearing, hz):
    found = locate(positions, hz, bearing)
    assert turn_deg(found.bearing_deg, bearing) < 0.02
    assert 0 <= found.bearing_deg < 360
    assert (found.elevation_deg, found.ambiguity) == (None, None)


@pytest.mark.parametrize("positions", [cloud(6, 1), cloud(120, 15)], ids=["6", "120"])
@given(bearing=st.floats(0, 360), elevation=st.floats(-70, 70))
def test_a_solid_array_gives_both_angles(positions, bearing, elevation):
    found = locate(positions, 300, bearing, elevation)
    assert turn_deg(found.bearing_deg, bearing) < 0.1
    assert found.elevation_deg == pytest.approx(elevation, abs=0.1)


@given(bearing=st.floats(0, 360), elevation=st.floats(-75, 75))
def test_a_vertical_array_gives_elevation_alone(bearing, elevation):
    assert locate(VERTICAL, 300, bearing, elevation) == Direction(None, pytest.approx(elevation, abs=0.05), None)


@pytest.mark.parametrize("elevation", [40, -40])
def test_a_level_array_follows_a_steep_source_but_cannot_tell_up_from_down(elevation):
    expected = Direction(pytest.approx(200, abs=0.1), pytest.approx(40, abs=0.1), "mirror")
    assert locate(ring(24, 5), 400, 200, elevation) == expected


@pytest.mark.parametrize(
    ("positions", "bearings"),
    [
        (line(16), (30, 150)),
        (line(16, (-1.5, 0, 0)), (330, 210)),
        (line(16, (0, 1.5, 0)), (60, 300)),
        (line(16, (1, 1, 0)), (350, 100)),
        (line(2), (20, 160)),
        (bowed(0.05), (30, 150)),
    ],
)
def test_a_line_array_always_reports_the_same_side(positions, bearings):
    assert Beamformer(positions, SOUND_SPEED).mirror
    for seed in range(20):
        found = locate(positions, 300, bearings[seed % 2], noise=0.02, seed=seed)
        assert found == Direction(pytest.approx(bearings[0], abs=2), None, "mirror")


def test_a_bend_tells_the_sides_apart_where_it_is_deep_enough_for_the_frequency():
    assert locate(bowed(0.6), 450, 150, noise=0.1) == Direction(pytest.approx(150, abs=0.3), None, None)
    assert locate(bowed(0.6), 40, 150, noise=0.1) == Direction(pytest.approx(30, abs=3), None, "mirror")


def test_aliasing_is_flagged_only_where_another_direction_fits():
    assert Beamformer(line(16), SOUND_SPEED).alias_hz == pytest.approx(500)
    assert locate(line(16), 700, 10).ambiguity == "mirror"
    nearest_broadside = np.degrees(np.arcsin(np.sin(np.radians(60)) - SOUND_SPEED / 900 / 1.5)) % 360
    assert locate(line(16), 900, 60) == Direction(pytest.approx(nearest_broadside, abs=0.05), None, "aliased")
    assert locate(VERTICAL, 900, 0, 60).ambiguity == "aliased"
    assert locate(cloud(16, 10) * [1, 1, 0], 900, 60) == Direction(pytest.approx(60, abs=0.05), None, None)


def test_a_source_heard_at_other_frequencies_settles_which_alias_is_given():
    former, good = Beamformer(line(16), SOUND_SPEED), np.ones(16, bool)
    lines = {hz: amplitudes(line(16), hz, 60, noise=0.1) for hz in (300, 900)}
    for _ in range(4):
        former.narrowband(list(lines), list(lines.values()), good)
    assert former.locate(900, lines[900], good) == Direction(pytest.approx(60, abs=0.5), None, "aliased")


def test_the_error_in_noise_is_near_the_cramer_rao_bound():
    positions, hz, noise = ring(24, 5), 300, 0.3
    errors = [locate(positions, hz, 77, noise=noise, seed=seed).bearing_deg - 77 for seed in range(100)]
    slopes = 2 * np.pi * hz * lead_s(positions, 77 + 90)
    assert np.sqrt(np.mean(np.square(errors))) < 1.25 * np.degrees(noise / np.sqrt(4 * slopes @ slopes))


def test_unequal_gains_and_bad_channels_do_not_move_the_bearing():
    positions, good = ring(12, 3), np.arange(12) != 5
    heard = amplitudes(positions, 300, 123) * np.geomspace(0.03, 30, 12)
    heard[:, 5] = np.nan
    found = Beamformer(positions, SOUND_SPEED).locate(300, heard, good)
    assert found == Direction(pytest.approx(123, abs=0.05), None, None)


def test_an_array_left_straight_by_a_dead_channel_says_mirror():
    positions = np.vstack([line(4), [2, 2, 0]])
    former, heard = Beamformer(positions, SOUND_SPEED), amplitudes(positions, 300, 150)
    assert former.locate(300, heard, np.arange(5) < 4) == Direction(pytest.approx(30, abs=0.1), None, "mirror")
    assert former.locate(300, heard, np.arange(5) < 5) == Direction(pytest.approx(150, abs=0.1), None, None)


@pytest.mark.parametrize("positions", [line(24), ring(24, 5), cloud(24, 5)])
def test_random_phases_give_no_direction(positions):
    former, rng = Beamformer(positions, SOUND_SPEED), np.random.default_rng(0)
    found = [former.locate(300, np.exp(2j * np.pi * rng.random((1, 24))), np.ones(24, bool)) for _ in range(100)]
    assert found.count(Direction()) >= 98


@pytest.mark.parametrize(
    ("positions", "hz"), [(ring(4, 0.1), 20), (ring(4, 1), 0), (np.zeros((4, 3)), 300), (line(1), 300)]
)
def test_too_small_an_aperture_gives_no_direction(positions, hz):
    assert locate(positions, hz, 45) == Direction()


def test_silence_gives_no_direction_and_flat_patterns():
    former, silence, good = Beamformer(ring(8, 2), SOUND_SPEED), np.zeros((4, 8), complex), np.ones(8, bool)
    assert former.locate(300, silence, good) == Direction()
    assert former.broadband(np.arange(4.0), silence, good) == pytest.approx(np.ones(360))
    assert former.broadband(np.arange(4.0), silence + 1, ~good) == pytest.approx(np.ones(360))
    assert former.narrowband([], [], good) == pytest.approx(np.ones(360))


@pytest.mark.parametrize(
    ("positions", "angles", "peak_deg"),
    [(ring(24, 5), (250, 0), 250), (ring(500, 100), (250, 0), 250), (VERTICAL, (0, -25), -25)],
)
def test_the_broadband_pattern_peaks_at_the_source_despite_a_loud_line(positions, angles, peak_deg):
    former, hz = Beamformer(positions, SOUND_SPEED), np.arange(20.0, 480, 2)
    spectra = np.array([amplitudes(positions, f, *angles, noise=0.7, seed=int(f))[0] for f in hz])
    spectra[100] = 1e4 * amplitudes(positions, hz[100], 40, 40)[0]
    power = former.broadband(hz, spectra, np.ones(len(positions), bool))
    assert former.first_deg + former.step_deg * np.argmax(power) == pytest.approx(peak_deg, abs=1)
    assert power.mean() == pytest.approx(1)


def test_the_narrowband_pattern_shows_loud_and_faint_sources_alike():
    positions = ring(24, 5)
    lines = [1e3 * amplitudes(positions, 400, 40), amplitudes(positions, 420, 200)]
    power = Beamformer(positions, SOUND_SPEED).narrowband([400, 420], lines, np.ones(24, bool))
    assert np.argmax(power[:120]) == pytest.approx(40, abs=1)
    assert 120 + np.argmax(power[120:]) == pytest.approx(200, abs=1)
    assert power[40] == pytest.approx(power[200], rel=0.1)


@pytest.mark.parametrize(("offset_hz", "hz"), [(0, 3), (0, 995), (2875, 3005), (2875, 3995)])
@pytest.mark.parametrize(("positions", "angles"), [(ring(9, 20), (70, None)), (VERTICAL, (None, -30))])
def test_the_beam_is_the_source_as_heard_at_the_centre(positions, angles, offset_hz, hz):
    t = np.arange(1000)[:, None] / 2500
    lead = lead_s(positions, angles[0] or 0, angles[1] or 0)
    beam = Beam(positions, SOUND_SPEED, 2500, offset_hz)
    beam.steer(*angles, np.ones(len(positions), bool))
    out = beam.push(np.cos(2 * np.pi * (hz * (t + lead) - offset_hz * t))) / np.sqrt(len(positions))
    assert len(out) == 1000 - beam.delay
    assert out[100:] == pytest.approx(np.cos(2 * np.pi * (hz - offset_hz) * t[100 : len(out), 0]), abs=0.02)


@given(cuts=st.lists(st.integers(0, 500), max_size=8))
def test_the_beam_keeps_the_level_of_noise_for_any_split_into_blocks(cuts):
    noise = np.random.default_rng(0).standard_normal((500, 9))
    whole, split = (Beam(ring(9, 20), SOUND_SPEED, 2500) for _ in range(2))
    for beam in (whole, split):
        beam.steer(10, None, np.arange(9) > 2)
    out = whole.push(noise)
    assert np.concatenate([split.push(block) for block in np.split(noise, sorted(cuts))]) == pytest.approx(
        out, abs=1e-5
    )
    assert out.std() == pytest.approx(1, abs=0.1)
