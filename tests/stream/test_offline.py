import numpy as np
import pytest
import soundfile

from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.memory import MemorySource
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.pipeline import process
from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.recorder import Recorder
from tests.analysed import BAND, RATE, tones, write
from tests.stored import MIDNIGHT
from tests.systems import files_limited_to


def test_an_array_gives_its_lines_tracks_and_grams():
    results = analyze(tones(6), rate=RATE, band=BAND, start="2024-06-02T00:00:00Z")
    tracks = np.sort(results.tracks, order="frequency_hz")
    assert tracks.frequency_hz == pytest.approx([61.3, 143.7], abs=0.03)
    assert tracks.level_db == pytest.approx([-20, -20], abs=0.7)
    assert results.detections["utc"] == pytest.approx(MIDNIGHT + results.detections["end_s"], abs=1e-3)
    assert np.isnan(results.detections.bearing_deg).all()
    assert set(results.grams) >= {"sbl", "fft", "lofar", "rtfm"}
    gram = results.grams["fft"]
    assert gram.level_db.shape == (len(gram.time_s), len(gram.frequency_hz))
    assert np.diff(gram.end_s) == pytest.approx(0.05)
    assert gram.level_db[-1, np.abs(gram.frequency_hz - 61.3).argmin()] == pytest.approx(-20, abs=1)


def test_integers_files_and_the_store_give_the_same_rows(tmp_path):
    audio = (tones(4) * 32768).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", audio, RATE)
    of_array = analyze(audio, rate=RATE, band=BAND, rtfm=False).detections
    of_file = analyze(tmp_path / "a.wav", band="10:200", rtfm=False, out=tmp_path / "out").detections
    store = Store(tmp_path / "out")
    stored = [(row.end_s, row.track, row.frequency_hz, row.level_db) for row in store.detections(store.runs()[0].run)]
    key = ["end_s", "track", "frequency_hz", "level_db"]
    assert len(stored) >= 6
    assert sorted(of_array[key].tolist()) == sorted(of_file[key].tolist()) == stored


def test_silence_gives_empty_tables_with_their_columns():
    results = analyze(np.zeros(2 * RATE), rate=RATE, band=BAND)
    assert len(results.detections.frequency_hz) == len(results.tracks.track) == len(results.events.event) == 0


@pytest.mark.parametrize(
    ("audio", "settings", "cause"),
    [
        (np.zeros(1000), {}, "no sample rate"),
        (np.zeros(100), {"rate": RATE}, "shorter than one window"),
        (np.zeros((2, 1000)), {"rate": RATE}, "transpose"),
        (np.zeros(1000, complex), {"rate": RATE}, "real floats"),
        (np.zeros(1000), {"rate": RATE, "windw": 1}, "did you mean 'window'"),
        (np.zeros(1000), {"rate": RATE, "band": (0, 400)}, "Nyquist"),
        ((np.zeros(1000), RATE), {}, "one array of numbers"),
        (np.zeros((1000, 2, 2)), {"rate": RATE}, "samples by channels"),
        (np.zeros(1000), {"rate": RATE, "band": "10:200Hz"}, "plain number, with no unit"),
        ("missing.wav", {}, "no file or folder"),
    ],
)
def test_a_mistake_is_named(audio, settings, cause):
    with pytest.raises(UserError, match=cause):
        analyze(audio, **settings)


def test_a_window_may_span_files_but_not_gaps(tmp_path):
    for time in ("000000", "000100"):
        write(tmp_path / f"a_20240602T{time}Z.wav", tones(3))
    settings = {"band": BAND, "window": 4, "stride": 1, "rtfm": False, "out": tmp_path / "out"}
    with pytest.raises(UserError, match="longest stretch between gaps is too short: 3 s"):
        analyze(tmp_path, **settings)
    write(tmp_path / "a_20240602T000103Z.wav", tones(3))
    assert analyze(tmp_path, **settings).grams["sbl"].start_s.min() >= 60


def test_flagged_channels_are_counted():
    audio = np.column_stack([tones(3), np.zeros(3 * RATE), np.full(3 * RATE, np.nan), tones(3)])
    results = analyze(audio, rate=RATE, band=BAND, channels="2-4", rtfm=False)
    assert results.flagged == {(2, "dead"): 3, (3, "invalid"): 3}


def test_a_skipped_file_is_a_warning(tmp_path):
    write(tmp_path / "a.wav", tones(1))
    (tmp_path / "b.wav").touch()
    with pytest.warns(UserWarning, match="skipped b.wav"):
        analyze(tmp_path, band=BAND, rtfm=False)


def test_a_full_disk_stops_the_analysis(tmp_path):
    analyze(tones(1), rate=RATE, band=BAND)  # Numba may need the disk too
    with files_limited_to(1000), pytest.raises(UserError, match="cannot store results"):
        analyze(tones(1), rate=RATE, band=BAND, out=tmp_path)


@pytest.mark.parametrize(
    "settings",
    [{"band": (0, 200)}, {"band": (1000, 1100)}, {"band": (0, 203), "stride": 0.07}],
    ids=["from zero", "zoom", "fractional rate"],
)
def test_recorded_audio_replays_at_the_right_frequency_level_and_time(tmp_path, settings):
    hz, rate = settings["band"][0] + 61.3, 4000
    audio = 0.1 * np.sin(2 * np.pi * hz * np.arange(15 * rate) / rate)
    audio += np.random.default_rng(0).normal(0, 0.001, len(audio))
    write(tmp_path / "in" / "a_20240602T000000.250Z.wav", audio[: 3 * rate], rate)
    write(tmp_path / "in" / "a_20240602T000009.250Z.wav", audio[9 * rate :], rate)
    analyze(tmp_path / "in", out=tmp_path / "out", record_audio=True, rtfm=False, **settings)

    _, later = sorted((tmp_path / "out" / "audio").iterdir())
    samples, stored_rate = soundfile.read(later)
    time_s = float(later.stem[-10:-1]) - 0.25 + np.arange(len(samples)) / stored_rate
    inside = (time_s > 10) & (time_s < 11)
    assert samples[inside] == pytest.approx(0.1 * np.sin(2 * np.pi * hz * time_s[inside]), abs=0.002)
    again = analyze(tmp_path / "out" / "audio", rtfm=False, **settings)
    assert again.tracks.frequency_hz == pytest.approx([hz], abs=0.1)
    inside = again.detections[(again.detections.start_s > 9.2) & (again.detections.end_s < 14.5)]
    assert inside.frequency_hz == pytest.approx([hz] * 3, abs=0.005)
    assert inside.level_db == pytest.approx(-20, abs=0.1)
    (gap,) = again.events[again.events.event == "gap"]
    assert (gap.start_utc - MIDNIGHT, gap.end_utc - MIDNIGHT) == pytest.approx((3.25, 9.25), abs=0.15)
    with pytest.raises(UserError, match="would remove the input"):
        analyze(tmp_path / "out" / "audio", out=tmp_path / "out", overwrite=True, **settings)


def test_audio_rolls_over_and_is_whole_without_being_closed(tmp_path):
    settings = Settings(rate=RATE, band=(0, 200), rtfm=False, out=tmp_path, record_audio=True)
    settings = settings.model_copy(update={"max_size_gb": 0.0001})  # files of 10 kB
    recorder, sent = Recorder(settings), []
    for message in process(MemorySource(tones(12), settings), settings):
        if message.kind == "wave":
            sent.append(message.body.samples)
            recorder.process(message)
            recorder.flush()
    files = sorted((tmp_path / "audio").iterdir())
    assert len(files) == 3
    stored = np.concatenate([soundfile.read(path, dtype="float32", always_2d=True)[0] for path in files])
    np.testing.assert_array_equal(stored, np.concatenate(sent))


def test_recorded_channels_of_an_array_keep_their_columns(tmp_path):
    (tmp_path / "array.csv").write_text("x,y,z\n0,0,0\n3,0,0\n0,3,0\n3,3,0\n")
    audio = tones(2)[:, None] * [1.0, 0.9, 0.8, 0.7]
    given = {"band": (0, 200), "array": tmp_path / "array.csv", "channels": "4,1,2", "rtfm": False}
    analyze(audio, rate=RATE, out=tmp_path, record_audio=True, **given)
    stored, _ = soundfile.read(tmp_path / "audio" / "hydrotone-band-000001.wav")
    assert stored.std(axis=0) / stored[:, 0].std() == pytest.approx([1, 0.9, 0, 0.7], abs=1e-3)
