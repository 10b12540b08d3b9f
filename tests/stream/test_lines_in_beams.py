"""Lines and sources that only beams can hear, through the whole pipeline."""

import logging
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

from hydrotone.algorithms.beams import lane
from hydrotone.algorithms.simulate.plane_waves import NOISE_RMS, FarSource, Tone, line_array, listen
from hydrotone.algorithms.simulate.scenes import ring_array
from hydrotone.stream import analyze
from hydrotone.stream.inputs.sources.memory import MemorySource
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.pipeline import process

RATE = 1000
LINE = line_array(16, 3)  # half a wavelength apart at 250 Hz
ARC = np.linspace(-0.8, 0.8, 16)
LAYOUTS = {
    "line": LINE,
    "bent": 25 * np.column_stack([np.sin(ARC), np.cos(ARC), 0 * ARC]),
    "plane": 2 * ring_array(16),
    "solid": np.random.default_rng(0).uniform(-4, 4, (16, 3)),
    "vertical": LINE[:, ::-1],
}
LOUD = FarSource(-20, [Tone(180, 55)], noise_db=30, turning_deg_s=-0.1)


@pytest.fixture
def settings(tmp_path):
    def made(positions, **given):
        np.savetxt(tmp_path / "array.csv", positions, delimiter=",", header="x,y,z", comments="")
        return {"rate": RATE, "band": (0, 250), "rtfm": False, "array": tmp_path / "array.csv"} | given

    return made


@pytest.fixture
def hear(settings):
    def heard(positions, audio, **given):
        chosen, kinds = Settings(**settings(positions, **given)), defaultdict(list)
        for message in process(MemorySource(audio, chosen), chosen):
            kinds[message.kind].append(message)
        return kinds

    return heard


def tracks(kinds, after_s=0):
    """The median row of each track, by frequency, and the share of the time since `after_s` in which it has rows."""
    messages = [message for message in kinds["tonals"] if message.end_s > after_s]
    rows = pd.DataFrame([vars(line) for message in messages for line in message.body.lines])
    names = ["frequency_hz", "level_db", "snr_db", "beam_snr_db", "bearing_deg", "elevation_deg"]
    grouped = rows[names].astype(float).groupby(rows.track)
    return grouped.median().assign(held=grouped.size() / len(messages)).sort_values("frequency_hz")


def sources(kinds):
    rows = [{"time_s": (m.start_s + m.end_s) / 2} | vars(each) for m in kinds["sources"] for each in m.body.sources]
    return pd.DataFrame(rows)


def turn(degrees):
    return abs((degrees + 180) % 360 - 180)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gains_its_number_of_channels(hear, layout):
    tones, elevation_deg = [Tone(hz, -6) for hz in (171.3, 202.7, 233.1)], 25 * (layout in ("solid", "vertical"))
    audio = listen(LAYOUTS[layout], [FarSource(35, tones, elevation_deg=elevation_deg)], RATE, 40)
    found = tracks(hear(LAYOUTS[layout], audio), after_s=25)
    assert list(found.frequency_hz) == pytest.approx([tone.frequency_hz for tone in tones], abs=0.05)
    assert found.beam_snr_db.mean() == pytest.approx(-6 + 10 * np.log10(16), abs=2)
    assert found.snr_db.mean() == pytest.approx(-6, abs=1.5)
    assert found.level_db.mean() == pytest.approx(tones[0].level_db(RATE), abs=1.5)
    if layout != "vertical":
        assert turn(found.bearing_deg - 35).mean() < 3
    if elevation_deg:
        assert abs(found.elevation_deg - elevation_deg).max() < 5


def test_a_quiet_line_is_held_beside_a_loud_ship_with_a_dead_and_a_weak_channel(hear):
    quiet = FarSource(30, [Tone(140.4, -2), Tone(222.2, -2)])
    audio = listen(LINE, [LOUD, quiet], RATE, 45)
    audio[:, 3] = 0
    audio[:, 9] *= 0.4
    kinds = hear(LINE, audio)
    assert list(tracks(kinds).frequency_hz) == pytest.approx([140.4, 180, 222.2], abs=0.05)
    found = tracks(kinds, after_s=25)
    assert found.held.min() > 0.95
    assert turn(found.bearing_deg.iloc[[0, 2]] - 30).max() < 2
    assert list(found.level_db) == pytest.approx([Tone(0, db).level_db(RATE) for db in (-2, 55, -2)], abs=1.5)


def test_sbl_splits_a_pair_that_only_a_beam_hears(hear):
    audio = listen(LINE, [LOUD, FarSource(30, [Tone(210, 12), Tone(210.7, 12)])], RATE, 40)
    kinds = hear(LINE, audio, detector="sbl")
    assert {line.method for line in kinds["tonals"][-1].body.lines} == {"sbl"}
    found = tracks(kinds, after_s=32)
    assert list(found.frequency_hz) == pytest.approx([180, 210, 210.7], abs=0.1)
    assert turn(found.bearing_deg.iloc[1:] - 30).max() < 2


def test_two_sources_on_one_frequency_are_two_tracks(hear):
    twins = [FarSource(-35, [Tone(200, 20)]), FarSource(20, [Tone(200, 13)])]
    kinds = hear(LINE, listen(LINE, twins, RATE, 30))
    found = tracks(kinds, after_s=20).sort_values("level_db", ascending=False)
    assert len(tracks(kinds)) == 2
    assert turn(found.bearing_deg - [-35, 20]).max() < 1.5
    assert list(found.level_db) == pytest.approx([each.tones[0].level_db(RATE) for each in twins], abs=1)


@pytest.mark.parametrize("channels", [6, 16])
def test_a_line_that_is_no_plane_wave_is_one_track(hear, channels):
    rng, positions = np.random.default_rng(0), LAYOUTS["solid"][:channels]
    audio, tones = listen(positions, [], RATE, 35), [Tone(120.3, 3), Tone(170.8, 15), Tone(230.1, 45)]
    for tone in tones:
        turns = tone.frequency_hz / RATE * np.arange(len(audio))[:, None] + rng.random(channels)
        audio += 10 ** (tone.level_db(RATE) / 20) * np.cos(2 * np.pi * turns)
    found = tracks(hear(positions, audio))
    assert list(found.level_db) == pytest.approx([tone.level_db(RATE) for tone in tones], abs=1.5)


def test_a_faint_line_is_one_track_as_it_moves_through_the_beams_of_an_aliased_array(hear):
    positions, source = line_array(16, 5), FarSource(-30, [Tone(120, -3), Tone(230, -3)], turning_deg_s=0.6)
    kinds = hear(positions, listen(positions, [source], RATE, 80))
    assert len(tracks(kinds)) == 2
    assert tracks(kinds, after_s=30).held.min() > 0.95
    last = kinds["tonals"][-1].body.lines[0]
    assert turn(last.bearing_deg - source.bearing_at(76)) < 4


def test_ships_without_lines_keep_their_numbers_and_shafts_through_a_crossing(hear):
    positions = line_array(16)
    ships = [
        FarSource(-30, noise_db=5, turning_deg_s=0.6, swells=[(2.1, 0.12), (4.2, 0.08), (8.4, 0.25)]),
        FarSource(30, noise_db=-2, turning_deg_s=-0.6, swells=[(3.3, 0.12), (6.6, 0.08), (9.9, 0.25)]),
    ]
    kinds = hear(positions, listen(positions, ships, 1250, 110), rate=1250, band=(0, 500))
    assert not any(message.body.lines for message in kinds["tonals"])
    found = sources(kinds)
    assert set(found.source) == {1, 2}
    for (number, rows), ship in zip(found.groupby("source"), ships, strict=True):
        assert rows.time_s.max() > 100
        assert turn(rows.bearing_deg - ship.bearing_at(rows.time_s.to_numpy())).max() < 3
        in_band_db = 10 * np.log10(2 * NOISE_RMS**2 * 500 / 625) + ship.noise_db
        assert rows.level_db.median() == pytest.approx(in_band_db, abs=1.5)
        shafts = Counter(round(m.body.shaft_hz or 0, 1) for m in kinds["source_demon"] if m.body.beam == number)
        del shafts[0]
        assert shafts[ship.swells[0][0]] > max(20, 0.9 * shafts.total())


def test_the_record_is_sharper_than_a_fixed_beam_and_shows_a_ship_that_one_hides(hear):
    kinds = hear(LINE, listen(LINE, [FarSource(0, noise_db=25), FarSource(30, noise_db=-5)], RATE, 20))
    first, last = (kinds["bearings"][at].body.broadband_db[np.arange(-90, 91)] for at in (8, -1))
    assert np.sum(last > last.max() - 3) <= np.sum(first > first.max() - 3) / 2
    assert abs(np.argmax(last[110:]) + 20 - 30) <= 1
    assert turn(sources(kinds).groupby("source").bearing_deg.median() - [0, 30]).max() < 1


def test_a_late_copy_of_a_ship_from_another_bearing_is_no_second_source(hear):
    direct, echo = (listen(LINE, [FarSource(deg, noise_db=db)], RATE, 25) for deg, db in ((60, 20), (20, 14)))
    audio = direct + np.roll(echo, 40, axis=0)
    assert turn(sources(hear(LINE, audio)).groupby("source").bearing_deg.median() - [60]).max() < 2


@pytest.mark.parametrize(("window", "dead"), [(0.5, 4), (1, 0)])
def test_a_source_has_its_level_with_dead_channels_or_a_long_window(hear, window, dead):
    audio = listen(LINE, [FarSource(20, noise_db=0)], RATE, 40 * window)
    audio[:, :dead] = 0
    found = sources(hear(LINE, audio, window=window))
    assert set(found.source) == {1}
    assert found.snr_db.median() == pytest.approx(10 * np.log10(1 + 16 - dead), abs=1)


def test_hum_and_ignored_lines_are_no_sources(hear):
    audio = listen(LINE, [FarSource(40, [Tone(222, 10)])], RATE, 35)
    audio += 10 ** (Tone(0, 0).level_db(RATE) / 20) * np.cos(2 * np.pi * 150 / RATE * np.arange(len(audio)))[:, None]
    kinds = hear(LINE, audio, ignore=["222"])
    assert list(tracks(kinds).frequency_hz) == pytest.approx([150], abs=0.05)
    assert sources(kinds).empty


def test_a_line_that_is_no_plane_wave_has_its_level_and_no_bearing_beside_a_loud_ship(hear):
    audio, tone = listen(LINE, [LOUD], RATE, 30), Tone(220.3, 15)
    turns = tone.frequency_hz / RATE * np.arange(len(audio))[:, None] + np.random.default_rng(0).random(16)
    found = tracks(hear(LINE, audio + 10 ** (tone.level_db(RATE) / 20) * np.cos(2 * np.pi * turns)), after_s=20)
    assert list(found.frequency_hz) == pytest.approx([180, 220.3], abs=0.05)
    assert found.level_db.iloc[1] == pytest.approx(tone.level_db(RATE), abs=2)
    assert np.isnan(found.bearing_deg.iloc[1])


def test_the_stored_picture_shows_a_quiet_line_on_its_bearing(settings):
    tone = Tone(222.2, 5)
    beams = analyze(listen(LINE, [LOUD, FarSource(30, [tone])], RATE, 24), **settings(LINE)).grams["beams"]
    beside = beams.bearing_deg > 0
    at_line = beams.level_db[-1, beside, abs(beams.frequency_hz - 222.2).argmin()]
    assert abs(beams.bearing_deg[beside][at_line.argmax()] - 30) <= 2
    assert at_line.max() == pytest.approx(tone.level_db(RATE), abs=2)


def test_an_array_too_large_for_beams_says_so_once_and_keeps_its_lines(settings, caplog):
    positions = line_array(4, 300)
    with caplog.at_level(logging.WARNING):
        results = analyze(listen(positions, [FarSource(10, [Tone(100, 15)])], RATE, 12), **settings(positions))
    assert caplog.text.count("too large for beams") == 1
    assert len(results.tracks) == 1
    assert "bearings" in results.grams
    assert "beams" not in results.grams


@pytest.mark.parametrize("stride", [0.05, 0.5])
def test_every_survey_is_published_though_the_audio_ends_while_it_is_under_way(hear, stride):
    kinds = hear(LINE, listen(LINE, [LOUD], RATE, 12.2), stride=stride)
    assert [message.end_s for message in kinds["beams"]] == [8, 10, 12]


def test_a_dropout_loses_no_survey(hear):
    audio = listen(LINE, [LOUD], RATE, 16)
    audio[round(12.2 * RATE) :] = 0
    assert [message.end_s for message in hear(LINE, audio)["beams"]] == [8, 10, 12]


def test_channels_that_fail_after_a_survey_began_leave_its_levels_alone(hear):
    audio = listen(LINE, [LOUD], RATE, 13.5)
    whole = hear(LINE, audio)["beams"][-1].body.level_db
    audio[round(12.05 * RATE) :, :8] = 0
    assert hear(LINE, audio)["beams"][-1].body.level_db.max() == pytest.approx(whole.max(), abs=0.3)


def test_a_crowd_of_lines_in_beams_is_cut_to_the_limit_with_one_warning(hear, monkeypatch, caplog):
    monkeypatch.setattr(lane, "MOST_LINES", 4)
    audio = listen(LINE, [FarSource(35, [Tone(hz, -4) for hz in range(131, 240, 11)])], RATE, 30)
    lines = hear(LINE, audio)["tonals"][-1].body.lines
    assert sum(line.beam_snr_db is not None and line.method == "lofar" for line in lines) == 4
    assert caplog.text.count("which is their limit") == 1
