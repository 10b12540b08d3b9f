"""Which files of a folder are read, and what is said of the others."""

import os
import sys

import numpy as np
import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.recordings.report import MAX_WARNINGS
from tests.recordings import (
    audio_of,
    dated,
    encode,
    int16_bytes,
    noise,
    opened,
    start_of,
    stretches_s,
    wav_bytes,
    write,
    write_dated,
)

AUDIO = noise(40_001, 2)


def test_undated_files_come_once_each_in_natural_order(tmp_path):
    names = ["a.wav", "B.WAV", "rec2.wav", "rec10.wav", "z/rec1.wav"]
    parts = [noise(500, seed=number) for number in range(len(names))]
    paths = [write(tmp_path / name, part) for name, part in zip(names, parts, strict=True)]
    source = opened(paths[3], tmp_path, tmp_path / "rec*.wav")
    np.testing.assert_array_equal(audio_of(source), np.concatenate(parts))
    assert stretches_s(source) == [(0, 2.5)]
    assert start_of(source) is None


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
    write_dated(tmp_path, [0], 1)
    (tmp_path / name).write_bytes(content)
    source = opened(tmp_path)
    assert source.report.incomplete
    [warning] = source.warnings
    assert name in warning
    assert advice in warning


@pytest.mark.parametrize("pattern", ["", "*"])
def test_companions_and_extracted_originals_are_passed_over(tmp_path, pattern):
    audio = write_dated(tmp_path, [0], 1)
    for suffix in (".dwv", ".bcl", ".sud", ".accel.csv", ".wav.md5"):
        (tmp_path / dated(0, suffix=suffix)).write_bytes(wav_bytes(bytes(100)))
    (tmp_path / dated(9, suffix=".dwv")).write_bytes(wav_bytes(bytes(100)))
    source = opened(tmp_path / pattern)
    np.testing.assert_array_equal(audio_of(source), audio)
    assert not source.warnings


def test_a_dated_log_of_any_kind_is_no_recording(tmp_path):
    write_dated(tmp_path, [0], 1)
    (tmp_path / dated(9, "gps_", ".nmea")).write_text("$GPGGA,120009,4916.45,N\r\n")
    assert not opened(tmp_path).warnings


def test_recordings_in_the_folder_for_results_are_read(tmp_path):
    for start_s, folder in enumerate(["site1", "site2", "site2/audio"]):
        write(tmp_path / folder / dated(start_s), noise(1000))
    assert opened(tmp_path, out=tmp_path / "site2").seconds == 3


def test_bad_files_are_reported_and_skipped_and_other_files_ignored(tmp_path):
    audio = write_dated(tmp_path, [0, 40], 10)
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
    write_dated(tmp_path, [0], 1)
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


def test_a_copy_in_another_format_is_read_once(tmp_path):
    for suffix in (".wav", ".flac"):
        write(tmp_path / dated(0, suffix=suffix), noise(3000))
    assert opened(tmp_path).seconds == 3


def test_missing_input_is_named(tmp_path):
    with pytest.raises(UserError, match="no audio files in"):
        opened(tmp_path)
    with pytest.raises(UserError, match=r"no file or folder .*absent\.wav"):
        opened(tmp_path / "absent.wav")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_is_described_in_text_that_can_be_sent(tmp_path):
    (tmp_path / os.fsdecode(b"b\xf8ye.wav")).write_bytes(wav_bytes(bytes(100), size=0))
    source = opened(tmp_path)
    assert source.describe()[0].startswith("b?ye.wav")
    assert source.warnings[0].startswith("b?ye.wav")


@pytest.mark.parametrize("pattern", ["", "*"])
@pytest.mark.parametrize(
    ("name", "rate"),
    [("memo.m4a", 8000), ("GOPR0001.mp4", 8000), (dated(1, "Voice ", ".aac"), 8000), (dated(20, suffix=".ts"), 16_000)],
)
def test_a_stray_from_another_recorder_is_named_and_stops_nothing(tmp_path, pattern, name, rate):
    write(tmp_path / dated(0), AUDIO, 8000)
    encode(tmp_path / dated(10, suffix=".wv"), AUDIO, "wavpack")
    encode(tmp_path / name, AUDIO, "aac", rate)
    source = opened(tmp_path / pattern)
    np.testing.assert_array_equal(audio_of(source), np.tile(AUDIO, (2, 1)))
    assert source.report.skipped == [tmp_path / name]


def test_an_undated_memo_joins_undated_files_only_if_it_is_named(tmp_path):
    paths = write(tmp_path / "a.wav", AUDIO, 8000), encode(tmp_path / "memo.m4a", AUDIO, "alac")
    assert [len(audio_of(source)) for source in (opened(tmp_path), opened(*paths))] == [len(AUDIO), 2 * len(AUDIO)]


def test_the_lossless_one_of_two_copies_is_read(tmp_path):
    encode(tmp_path / "a.m4a", AUDIO, "aac")
    np.testing.assert_array_equal(audio_of(opened(write(tmp_path / "a.wav", AUDIO, 8000).parent)), AUDIO)
