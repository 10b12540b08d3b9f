"""WAV streams and raw samples on standard input."""

import io
import os
import threading
import time
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.pipe import PipeSource
from hydrotone.stream.settings import Settings
from tests.recordings import RATE, audio_of, chunk, int16_bytes, noise, wav_bytes

AUDIO = noise(3001)
CHANNELS = noise(3001, 3).astype(np.float32)
DATA = int16_bytes(AUDIO)


def read(data, **settings):
    """The samples and the source, of bytes that come in pieces which split samples."""
    reader, writer = os.pipe()

    def write():
        with open(writer, "wb", buffering=0) as pipe:  # noqa: PTH123 (a descriptor)
            for start in range(0, len(data), 333):
                pipe.write(data[start : start + 333])

    feeder = threading.Thread(target=write)
    feeder.start()
    with open(reader, "rb") as rest:  # noqa: PTH123 (a descriptor)
        try:
            source = PipeSource(Settings(**settings), reader)
            return audio_of(source), source
        finally:
            rest.read()  # or the feeder may wait on a full pipe
            feeder.join()


def as_file(kind="WAV", subtype="PCM_16", endian="FILE"):
    file = io.BytesIO()
    soundfile.write(file, CHANNELS, RATE, subtype, endian, kind)
    return file.getvalue()


@pytest.mark.parametrize(
    "layout",
    [
        *(("WAV", subtype) for subtype in ("PCM_16", "FLOAT", "PCM_U8", "ULAW", "ALAW")),
        *(("WAV", "PCM_24", "BIG"), ("WAVEX", "PCM_24"), ("RF64", "PCM_32")),
    ],
    ids="-".join,
)
def test_a_piped_wav_gives_the_samples_that_libsndfile_reads(layout):
    samples, source = read(data := as_file(*layout))
    assert source.rate == RATE
    np.testing.assert_array_equal(samples, soundfile.read(io.BytesIO(data), dtype="float32")[0])


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_of_unknown_length_is_read_to_the_end(size):
    samples, source = read(wav_bytes(DATA, size=size))
    np.testing.assert_array_equal(samples, AUDIO)
    assert not source.warnings


@pytest.mark.parametrize(("size", "words"), [(1000, "states 500 samples, but 3001"), (9000, "ended early")])
def test_a_wrong_length_loses_nothing_and_is_reported(size, words):
    samples, source = read(wav_bytes(DATA, size=size))
    np.testing.assert_array_equal(samples, AUDIO)
    assert words in source.warnings[0]


@pytest.mark.parametrize("after", [b"", chunk(b"wamd", b"abc") + chunk(b"_PMX", bytes(50)), b"TAG" + bytes(125)])
def test_metadata_is_not_audio(after):
    samples, source = read(wav_bytes(DATA, before=chunk(b"JUNK", bytes(70_001)), after=after))
    np.testing.assert_array_equal(samples, AUDIO)
    assert not source.warnings


def test_files_that_are_piped_one_after_another_are_joined_while_they_are_alike():
    first = wav_bytes(DATA, after=chunk(b"LIST", b"odd"))
    samples, source = read(first + wav_bytes(DATA) + wav_bytes(DATA, rate=2000))
    np.testing.assert_array_equal(samples, np.tile(AUDIO, (2, 1)))
    assert source.report.incomplete
    assert "another rate" in source.warnings[0]


def test_raw_samples_split_anywhere_keep_their_channels():
    samples, source = read(CHANNELS.tobytes(), rate=3276.8, input_channels=3, dtype="float32")
    assert source.rate == 3276.8
    np.testing.assert_array_equal(samples, CHANNELS)


@pytest.mark.parametrize(
    ("data", "rate", "cause"),
    [
        (b"", None, "empty"),
        (DATA, None, "--rate"),
        (CHANNELS.tobytes(), RATE, "--dtype float32"),
        (as_file("FLAC"), None, "FLAC"),
        (as_file()[:30], None, "damaged"),
    ],
    ids=["empty", "raw", "floats", "flac", "cut"],
)
def test_a_pipe_that_cannot_be_read_names_the_cause(data, rate, cause):
    with pytest.raises(UserError, match=cause):
        read(data, rate=rate)


def play(monkeypatch, pace, seconds):
    """The last block and the source, of raw mono samples that come at this pace by a made-up clock."""
    piece, piece_s, rate = int16_bytes(noise(1200)), 0.025 / pace, 48_000
    readings_s = count(5000, piece_s / 2)  # the source reads the clock before and after it waits for a piece
    clock = SimpleNamespace(monotonic=lambda: next(readings_s), time=time.time)
    monkeypatch.setattr("hydrotone.stream.inputs.sources.pipe.time", clock)
    reader, writer = os.pipe()
    with open(reader, "rb"), open(writer, "wb", buffering=0) as pipe:  # noqa: PTH123 (descriptors)
        pipe.write(piece)
        source = PipeSource(Settings(rate=rate), reader)
        blocks = (block for block in source.blocks() if len(block.samples))
        for _ in range(round(seconds / piece_s)):
            next(blocks)
            pipe.write(piece)
        return next(blocks), source


def test_a_pipe_that_keeps_real_time_gets_utc(monkeypatch):
    began = time.time()
    last, source = play(monkeypatch, pace=1, seconds=5)
    assert began - 1 < last.utc < time.time()
    assert not source.warnings


def test_a_pipe_at_the_pace_of_other_flags_is_reported_and_has_no_utc(monkeypatch):
    last, source = play(monkeypatch, pace=2, seconds=10)
    assert last.utc is None
    assert "--input-channels 2" in source.warnings[0]
