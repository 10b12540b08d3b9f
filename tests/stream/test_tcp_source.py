"""Raw samples from a ZeroMQ publisher."""

import struct
from contextlib import closing, contextmanager

import numpy as np
import pytest
import zmq

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.opening import open_source
from hydrotone.stream.settings import Settings
from tests.live import RATE, free_endpoint, tone

AUDIO = tone(1, channels=3)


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
