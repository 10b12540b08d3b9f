import io
import os
import struct
import threading
import time
from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest
import soundfile
import zmq

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.inputs.sources.opening import open_source
from hydrotone.stream.inputs.sources.pipe import PipeSource
from hydrotone.stream.inputs.sources.replay import paced
from hydrotone.stream.settings import Settings
from tests.live import RATE, free_endpoint, tone

AUDIO = tone(1, channels=3)


@contextmanager
def piped(data, piece=1001, pause_s=0.0):
    reader, writer = os.pipe()

    def write():
        began = time.monotonic()
        with suppress(OSError):  # the reader has left
            for number, start in enumerate(range(0, len(data), piece)):
                time.sleep(max(0, began + number * pause_s - time.monotonic()))
                os.write(writer, data[start : start + piece])
        os.close(writer)

    threading.Thread(target=write).start()
    try:
        yield reader
    finally:
        os.close(reader)


def read_pipe(data, **settings):
    with piped(data) as descriptor:
        source = PipeSource(Settings(**settings), descriptor)
        blocks = list(source.blocks())
    assert all(block.utc is None for block in blocks)
    return source.rate, np.concatenate([block.samples for block in blocks])


def as_file(kind="WAV", subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, AUDIO, RATE, subtype, format=kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [("WAV", "PCM_16"), ("WAV", "FLOAT"), ("WAV", "PCM_U8"), ("WAVEX", "PCM_24"), ("RF64", "PCM_32")],
)
def test_a_piped_wav_gives_the_samples_of_the_file(kind, subtype):
    data = as_file(kind, subtype)
    rate, samples = read_pipe(data)
    assert rate == RATE
    np.testing.assert_array_equal(samples, soundfile.read(io.BytesIO(data), dtype="float32")[0])


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_of_unknown_length_is_read_to_the_end(size):
    data = as_file()
    assert read_pipe(data[:40] + struct.pack("<I", size) + data[44:])[1].shape == AUDIO.shape


def test_tags_after_a_wav_are_not_samples():
    assert read_pipe(as_file() + b"LIST" + struct.pack("<I", 100) + bytes(100))[1].shape == AUDIO.shape


def test_raw_samples_split_anywhere_keep_their_channels():
    rate, samples = read_pipe(AUDIO.tobytes(), rate=3276.8, input_channels=3, dtype="float32")
    assert rate == 3276.8
    np.testing.assert_array_equal(samples, AUDIO)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (AUDIO.tobytes(), "--rate"), (as_file("FLAC"), "FLAC"), (as_file()[:30], "damaged")],
    ids=["empty", "raw", "flac", "cut"],
)
def test_a_pipe_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        read_pipe(data)


def test_a_pipe_that_keeps_real_time_gets_utc():
    with piped(tone(4.5).tobytes(), piece=4 * RATE // 50, pause_s=0.02) as descriptor:
        *_, last = PipeSource(Settings(rate=RATE, dtype="float32"), descriptor).blocks()
    assert last.utc == pytest.approx(time.time(), abs=1)


def test_raw_samples_in_a_pipe_are_checked_against_the_flags():
    with pytest.raises(UserError, match="--dtype float32"):
        read_pipe(AUDIO.tobytes(), rate=RATE)
    with piped(tone(60, 2).tobytes(), piece=8 * RATE // 50, pause_s=0.02) as descriptor:
        source = PipeSource(Settings(rate=RATE, dtype="float32"), descriptor)
        next(block for block in source.blocks() if source.warnings)
    assert "--input-channels 2" in source.warnings[0]


@contextmanager
def tcp_source():
    with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
        endpoint = f"tcp://127.0.0.1:{publisher.bind_to_random_port('tcp://127.0.0.1')}"
        with closing(open_source(Settings(source=[endpoint], rate=RATE, input_channels=3)).blocks()) as blocks:
            assert not len(next(blocks).samples)
            publisher.recv()
            yield publisher, blocks


def test_tcp_frames_of_any_length_with_a_key_in_front():
    data, parts = AUDIO.tobytes(), []
    with tcp_source() as (publisher, blocks):
        for start in range(0, len(data), 4004):
            publisher.send_multipart([b"key", data[start : start + 4004]])
        while sum(map(len, parts)) < len(AUDIO):
            parts.append(next(blocks).samples)
    np.testing.assert_array_equal(np.concatenate(parts), AUDIO)


def test_tcp_channels_keep_their_order_when_the_publisher_is_back_at_once():
    audio = AUDIO * np.float32([1, 0.1, 0.01])
    data, parts = audio.tobytes(), []
    endpoint = free_endpoint()
    with closing(open_source(Settings(source=[endpoint], rate=RATE, input_channels=3)).blocks()) as blocks:
        next(blocks)
        for piece in (data[:40_004], data[48_008:]):  # the second begins with the last channel
            with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
                publisher.bind(endpoint)
                publisher.recv()
                for start in range(0, len(piece), 4004):
                    publisher.send(piece[start : start + 4004])
        while sum(map(len, parts)) < 3333 + 3999:
            parts.append(next(blocks).samples)
    np.testing.assert_array_equal(np.concatenate(parts), np.vstack([audio[:3333], audio[4001:]]))


def test_tcp_frames_with_tags_are_refused():
    with tcp_source() as (publisher, blocks):
        publisher.send(struct.pack("<HBQQ", 0x5FF0, 1, 123_456, 0) + AUDIO.tobytes())
        with pytest.raises(UserError, match="Pass Tags"):
            list(blocks)


def test_pacing_releases_no_sample_early_and_does_not_sit_through_gaps():
    day = 86_400 * RATE
    began, pieces = time.monotonic(), []
    for piece in paced(iter([Block(AUDIO, 0, 100.0), Block(AUDIO, day, 86_500.0)]), RATE, speed=10):
        pieces.append(piece)
        assert time.monotonic() - began >= sum(len(each.samples) for each in pieces) / RATE / 10 - 1e-6
        assert piece.utc == pytest.approx(100 + piece.index / RATE)
    np.testing.assert_array_equal(np.concatenate([piece.samples for piece in pieces]), np.vstack([AUDIO, AUDIO]))
    assert pieces[-1].index + len(pieces[-1].samples) == day + len(AUDIO)
