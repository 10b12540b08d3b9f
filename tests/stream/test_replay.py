"""Recorded audio that is played as if it were live."""

import time

import numpy as np
import pytest

from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.inputs.sources.replay import paced
from tests.live import RATE, tone

AUDIO = tone(1, channels=3)


def test_pacing_releases_no_sample_early_and_does_not_sit_through_gaps():
    day = 86_400 * RATE
    began, pieces = time.monotonic(), []
    for piece in paced(iter([Block(AUDIO, 0, 100.0), Block(AUDIO, day, 86_500.0)]), RATE, speed=10):
        pieces.append(piece)
        assert time.monotonic() - began >= sum(len(each.samples) for each in pieces) / RATE / 10 - 1e-6
        assert piece.utc == pytest.approx(100 + piece.index / RATE)
    np.testing.assert_array_equal(np.concatenate([piece.samples for piece in pieces]), np.vstack([AUDIO, AUDIO]))
    assert pieces[-1].index + len(pieces[-1].samples) == day + len(AUDIO)
