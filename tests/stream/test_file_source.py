import os
import pickle
import sys
import tracemalloc
from itertools import islice

import numpy as np
import psutil
import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.recordings.report import MAX_WARNINGS
from tests.recordings import (
    NOON,
    audio_of,
    dated,
    int16_bytes,
    noise,
    opened,
    start_of,
    stretches_s,
    wav_bytes,
    write,
)
from tests.systems import posix_only


def record(folder, starts_s, seconds, rate=100):
    """Dated files of equal length; returns their audio end to end."""
    parts = [noise(round(seconds * rate), seed=number) for number in range(len(starts_s))]
    for start_s, part in zip(starts_s, parts, strict=True):
        (folder / dated(start_s)).write_bytes(wav_bytes(int16_bytes(part), rate=rate))
    return np.concatenate(parts)


def test_undated_files_come_once_each_in_natural_order(tmp_path):
    names = ["a.wav", "B.WAV", "rec2.wav", "rec10.wav", "z/rec1.wav"]
    parts = [noise(500, seed=number) for number in range(len(names))]
    paths = [write(tmp_path / name, part) for name, part in zip(names, parts, strict=True)]
    source = opened(paths[3], tmp_path, tmp_path / "rec*.wav")
    np.testing.assert_array_equal(audio_of(source), np.concatenate(parts))
    assert stretches_s(source) == [(0, 2.5)]
    assert start_of(source) is None


@pytest.mark.parametrize(
    ("starts_s", "seconds", "expected"),
    [
        ([0, 11, 19, 31, 40], 10, [(0, 50)]),
        ([0, 7, 14, 21, 29], 7.3, [(0, 36.5)]),
        ([0, 10, 27, 38], 10, [(0, 20), (27, 47)]),
        ([0, 300, 600], 60, [(0, 60), (300, 360), (600, 660)]),
        ([0, 10, 20, 30], 9, [(0, 9), (10, 19), (20, 29), (30, 39)]),
        ([0, 1, 3, 4], 1, [(0, 2), (3, 5)]),
    ],
    ids=["jitter", "rounded names", "a gap", "duty cycle", "short pauses", "a short file missing"],
)
def test_jitter_is_joined_and_gaps_are_kept(tmp_path, starts_s, seconds, expected):
    audio = record(tmp_path, starts_s, seconds)
    source = opened(tmp_path)
    assert stretches_s(source) == expected
    assert source.seconds == len(starts_s) * seconds
    np.testing.assert_array_equal(audio_of(source), audio)
    for block in source.blocks():
        assert block.utc == pytest.approx(NOON.timestamp() + block.index / 100, abs=0.01)


def test_names_with_milliseconds_show_short_gaps(tmp_path):
    for name in ("120000_250", "120003_252", "120006_750"):
        write(tmp_path / f"PAM_20240601_{name}.wav", noise(3000))
    assert stretches_s(opened(tmp_path)) == [(0, 6), (6.5, 9.5)]


@pytest.mark.parametrize("ppm", [100, -100, 1000])
def test_utc_follows_the_names_when_the_clock_is_off_for_a_day(tmp_path, ppm):
    true_s = 1 / (1 + ppm * 1e-6)
    record(tmp_path, [round(number * 600 * true_s) for number in range(144)], 600, rate=1)
    source = opened(tmp_path)
    assert source.span == (0, 86400)
    for index in range(0, 86400, 1234):
        assert next(source.cut(index, 86400).blocks()).utc == pytest.approx(NOON.timestamp() + index * true_s, abs=1)


@pytest.mark.parametrize(("step_s", "gaps"), [(14_401, 0), (14_403, 3), (14_406, 3)])
def test_a_pause_between_long_files_is_not_taken_for_drift(tmp_path, step_s, gaps):
    record(tmp_path, range(0, 4 * step_s, step_s), 14_400, rate=1)
    source = opened(tmp_path)
    firsts = [piece.first_index for piece in source.pieces]
    assert np.count_nonzero(np.diff(firsts) - 14_400) == gaps
    for number, first in enumerate(firsts):
        utc = next(source.cut(first, first + 1).blocks()).utc
        assert utc == pytest.approx(NOON.timestamp() + number * step_s, abs=0.01)


def test_short_pauses_are_seen_after_hours_without_any(tmp_path):
    record(tmp_path, range(0, 36_000, 3600), 3600, rate=1)
    record(tmp_path, range(36_000, 36_072, 12), 10, rate=1)
    assert stretches_s(opened(tmp_path))[-2:] == [(36_048, 36_058), (36_060, 36_070)]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("6000.221201000006.sud", b"x", "SoundTrap Host"),
        ("WISPR_230504_191000.dat", b"x", "--dtype"),
        ("data", wav_bytes(bytes(10)), "looks like a recording"),
        ("b.wav.gz", b"x", "looks like a recording"),
        ("card.zip", bytes(1 << 20), "looks like a recording"),
        ("GOPR0001.MP4", b"x", "video"),
        ("20240601_130000.tdms", b"TDSm\x0e\0", "looks like a recording"),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "",
)
def test_what_looks_like_a_recording_is_named(tmp_path, name, content, advice):
    record(tmp_path, [0], 1)
    (tmp_path / name).write_bytes(content)
    source = opened(tmp_path)
    assert source.report.incomplete
    [warning] = source.warnings
    assert name in warning
    assert advice in warning


@pytest.mark.parametrize("pattern", ["", "*"])
def test_companions_and_extracted_originals_are_passed_over(tmp_path, pattern):
    audio = record(tmp_path, [0], 1)
    for suffix in (".dwv", ".bcl", ".sud", ".accel.csv", ".wav.md5"):
        (tmp_path / dated(0, suffix=suffix)).write_bytes(wav_bytes(bytes(100)))
    (tmp_path / dated(9, suffix=".dwv")).write_bytes(wav_bytes(bytes(100)))
    source = opened(tmp_path / pattern)
    np.testing.assert_array_equal(audio_of(source), audio)
    assert not source.warnings


def test_a_dated_log_of_any_kind_is_no_recording(tmp_path):
    record(tmp_path, [0], 1)
    (tmp_path / dated(9, "gps_", ".nmea")).write_text("$GPGGA,120009,4916.45,N\r\n")
    assert not opened(tmp_path).warnings


def test_a_video_of_a_hydrophone_is_no_channel(tmp_path):
    for name in ("ch1.wav", "ch2.wav"):
        write(tmp_path / name, noise(100))
    (tmp_path / "lowering hydrophone 2.mp4").write_bytes(b"x")
    assert opened(tmp_path).channels == 2


def test_recordings_in_the_folder_for_results_are_read(tmp_path):
    for start_s, folder in enumerate(["site1", "site2", "site2/audio"]):
        write(tmp_path / folder / dated(start_s), noise(1000))
    assert opened(tmp_path, out=tmp_path / "site2").seconds == 3


def test_audio_shorter_than_a_window_cannot_be_looped(tmp_path):
    record(tmp_path, [0], 0.3)
    with pytest.raises(UserError, match="too short to loop"):
        opened(tmp_path, loop=True)


def test_an_overlap_is_read_once_and_reported(tmp_path):
    audio = record(tmp_path, [0, 6], 10)
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), np.delete(audio, slice(1000, 1400), axis=0))
    assert "overlaps" in source.warnings[0]


def test_bad_files_are_reported_and_skipped_and_other_files_ignored(tmp_path):
    audio = record(tmp_path, [0, 40], 10)
    for start_s, content in [(10, b""), (20, wav_bytes(b"")), (30, b"\xff" * 999)]:
        (tmp_path / dated(start_s)).write_bytes(content)
    for name in ("._" + dated(0), "notes.txt", "CONFIG.DAT"):
        (tmp_path / name).write_bytes(b"junk")
    write(tmp_path / "results/audio/hydrotone-band-000001.wav", noise(10))
    write(tmp_path / ".Trashes/old.wav", noise(10))
    source = opened(tmp_path, out=tmp_path / "results")
    np.testing.assert_array_equal(audio_of(source), audio)
    assert stretches_s(source) == [(0, 10), (40, 50)]
    assert [warning.split(":")[0] for warning in source.warnings] == [f"skipped {dated(s)}" for s in (10, 20, 30)]
    assert source.describe()[:2] == [
        f"2 files, {dated(0)} to {dated(40)}: 1 channel at 100 Hz, 20 s of audio",
        "From 2024-06-01T12:00:00Z to 2024-06-01T12:00:50Z",
    ]
    assert source.describe()[-2:] == ["1 gap between files: 30 s in all, longest 30 s", "3 files skipped"]


def test_warnings_are_bounded(tmp_path):
    record(tmp_path, [0], 1)
    for number in range(MAX_WARNINGS + 20):
        (tmp_path / f"{number}.wav").touch()
    assert opened(tmp_path).warnings[MAX_WARNINGS:] == ["and 20 more warnings about files"]


def test_a_skip_is_known_past_the_limit_of_warnings(tmp_path):
    for number in range(MAX_WARNINGS + 1):
        (tmp_path / f"{number}.wav").write_bytes(wav_bytes(int16_bytes(noise(10)), size=0))
    source = opened(tmp_path)
    assert (len(source.warnings), source.report.incomplete) == (MAX_WARNINGS + 1, False)
    (tmp_path / "0.wav").unlink()
    assert len(audio_of(source)) == 10 * MAX_WARNINGS
    assert source.report.incomplete


def test_a_loop_repeats_the_chosen_part_until_the_files_are_gone(tmp_path):
    audio = record(tmp_path, [0], 3)
    source = opened(tmp_path, loop=True, **{"from": "1"})
    assert source.seconds is None
    blocks = source.blocks()
    laps = list(islice(blocks, 3))
    assert [(block.index, block.utc - NOON.timestamp()) for block in laps] == [(100, 1), (400, 4), (700, 7)]
    np.testing.assert_array_equal([block.samples for block in laps], [audio[100:]] * 3)
    assert stretches_s(source.cut(0, 1000)) == [(1, 3)]
    (tmp_path / dated(0)).unlink()
    assert not list(blocks)


def test_a_file_lost_after_opening_leaves_a_gap_and_a_warning(tmp_path):
    record(tmp_path, [0, 10, 20], 10)
    source = opened(tmp_path)
    (tmp_path / dated(10)).unlink()
    assert stretches_s(source) == [(0, 10), (20, 30)]
    assert dated(10) in source.warnings[0]


def test_a_copy_in_another_format_is_read_once(tmp_path):
    for suffix in (".wav", ".flac"):
        write(tmp_path / dated(0, suffix=suffix), noise(3000))
    assert opened(tmp_path).seconds == 3


@pytest.mark.parametrize(
    ("name", "channels", "rate", "cause"),
    [
        (dated(10), 1, 2000, f"{dated(10)} is at 2000 Hz"),
        (dated(10), 2, 1000, f"{dated(10)} has 2 channels"),
        (dated(4, prefix="other_"), 1, 1000, "two recorders"),
        (dated(0, prefix="other_"), 1, 1000, "same time.*--join"),
        ("F000001.wav", 1, 1000, "F000001.wav has none.*--join sequence"),
    ],
)
def test_files_that_do_not_fit_together_are_named(tmp_path, name, channels, rate, cause):
    write(tmp_path / dated(0), noise(10_000))
    write(tmp_path / name, noise(10_000, channels), rate)
    with pytest.raises(UserError, match=cause):
        opened(tmp_path)


def test_missing_input_is_named(tmp_path):
    with pytest.raises(UserError, match="no audio files in"):
        opened(tmp_path)
    with pytest.raises(UserError, match=r"no file or folder .*absent\.wav"):
        opened(tmp_path / "absent.wav")


@pytest.mark.parametrize("suffix", ["_part{}.wav", "_00{}.wav"])
def test_parts_that_share_a_time_can_be_joined_in_sequence(tmp_path, suffix):
    audio = noise(6000)
    for number in (1, 2):
        write(tmp_path / dated(0, suffix=suffix.format(number)), audio[3000 * number - 3000 : 3000 * number])
    source = opened(tmp_path, join="sequence")
    np.testing.assert_array_equal(audio_of(source), audio)
    assert start_of(source).startswith("2024-06-01T12:00:00")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("AMAR173.{channel}.20240601T12000{second}Z.wav", {}),
        ("20240601_12000{second}_ch{channel}.wav", {}),
        ("hydrophone {channel}/20240601_12000{second}.wav", {}),
        ("take{second}_Chan{channel}.wav", {}),
        ("h{channel}_20240601_12000{second}.wav", {"join": "channels"}),
        ("{channel}/20240601_12000{second}.wav", {"array": "array.csv"}),
    ],
)
def test_an_array_stored_as_one_file_a_channel(tmp_path, name, settings):
    audio = noise(6000, 11)
    for channel in range(11):
        for second in (0, 3):
            part = audio[1000 * second :, [channel]][: 3230 if channel == 0 else 3000]
            write(tmp_path / name.format(channel=channel + 1, second=second), part)
    source = opened(tmp_path, **settings)
    np.testing.assert_array_equal(audio_of(source), audio)
    assert stretches_s(source) == [(0, 6)]


def test_undated_files_are_channels_on_request(tmp_path):
    audio = noise(100, 2)
    write(tmp_path / "bow.wav", audio[:, :1])
    write(tmp_path / "stern.wav", audio[:, 1:])
    np.testing.assert_array_equal(audio_of(opened(tmp_path, join="channels")), audio)


def test_channels_keep_their_places_when_a_file_is_missing_or_short(tmp_path):
    audio = noise(10_000, 3)
    for channel, second, samples in [(0, 0, 5000), (1, 0, 5000), (2, 0, 5000), (1, 5, 2500), (2, 5, 5000)]:
        write(tmp_path / dated(second, prefix=f"ch{channel}_"), audio[1000 * second :, [channel]][:samples])
    audio[5000:, 0] = audio[7500:, 1] = 0
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), audio)
    np.testing.assert_array_equal(audio_of(source.cut(8000, 9000)), audio[8000:9000])
    assert len(source.warnings) == 2


def test_a_channel_whose_only_file_is_corrupt_keeps_its_place(tmp_path):
    audio = noise(100, 3) * [1, 0, 1]
    for channel in range(3):
        write(tmp_path / f"ch{channel}.wav", audio[:, [channel]])
    (tmp_path / "ch1.wav").write_bytes(b"junk")
    np.testing.assert_array_equal(audio_of(opened(tmp_path)), audio)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_is_described_in_text_that_can_be_sent(tmp_path):
    (tmp_path / os.fsdecode(b"b\xf8ye.wav")).write_bytes(wav_bytes(bytes(100), size=0))
    source = opened(tmp_path)
    assert source.describe()[0].startswith("b?ye.wav")
    assert source.warnings[0].startswith("b?ye.wav")


@pytest.mark.parametrize(
    ("begin", "end", "zone"),
    [
        (5, "65.0", None),
        ("0:05", "0:01:05", None),
        ("2024-06-01T12:00:05Z", "2024-06-01 12:01:05 UTC", None),
        ("2024-06-01 12:00:05", "2024-06-01T10:01:05Z", "+02:00"),
    ],
)
def test_from_and_to_leave_indices_as_they_were(tmp_path, begin, end, zone):
    audio = record(tmp_path, [0, 60, 120], 10)
    source = opened(tmp_path, **{"from": begin, "to": end, "timezone": zone})
    assert stretches_s(source) == [(5, 10), (60, 65)]
    assert (source.span, source.seconds) == ((500, 6500), 10)
    np.testing.assert_array_equal(audio_of(source), audio[500:1500])


@pytest.mark.parametrize(
    ("span", "cause"),
    [({"from": 80}, "no audio"), ({"from": 20, "to": 30}, "no audio"), ({"from": 5, "to": 5}, "not after")],
)
def test_a_span_without_audio_is_refused(tmp_path, span, cause):
    record(tmp_path, [0, 60], 10)
    with pytest.raises(UserError, match=cause):
        opened(tmp_path, **span)


def test_cuts_are_small_and_add_up_to_the_whole(tmp_path):
    audio = record(tmp_path, [0, 10, 27, *range(100, 1000, 10)], 10)
    source = opened(tmp_path)
    assert [(piece.path.name, piece.first_index, piece.samples) for piece in source.pieces[1:3]] == [
        (dated(10), 1000, 1000),
        (dated(27), 2700, 1000),
    ]
    packed = [pickle.dumps(source.cut(first, first + 2345)) for first in range(0, source.span[1], 2345)]
    assert max(map(len, packed)) < 3000
    blocks = [block for cut in packed for block in pickle.loads(cut).blocks()]
    np.testing.assert_array_equal(np.concatenate([block.samples for block in blocks]), audio)
    assert [block.utc - block.index / 100 for block in blocks] == pytest.approx([NOON.timestamp()] * len(blocks), 1e-15)


@posix_only
def test_thousands_of_files_are_read_one_at_a_time(tmp_path):
    record(tmp_path, range(2000), 1)
    process = psutil.Process()
    descriptors = process.num_fds()
    source = opened(tmp_path)
    tracemalloc.start()
    most_open = max(process.num_fds() for block in source.blocks() if block.index % 10_000 == 0)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert source.seconds == 2000
    assert most_open <= descriptors + 1
    assert peak_bytes < 200_000  # the audio is 800,000
