"""Reading a stream of files: parts of it, loops, and files that vanish."""

import pickle
import tracemalloc
from itertools import islice

import numpy as np
import psutil
import pytest

from hydrotone.stream.core.errors import UserError
from tests.recordings import (
    NOON,
    audio_of,
    dated,
    opened,
    stretches_s,
    write_dated,
)
from tests.systems import posix_only


def test_audio_shorter_than_a_window_cannot_be_looped(tmp_path):
    write_dated(tmp_path, [0], 0.3)
    with pytest.raises(UserError, match="too short to loop"):
        opened(tmp_path, loop=True)


def test_a_loop_repeats_the_chosen_part_until_the_files_are_gone(tmp_path):
    audio = write_dated(tmp_path, [0], 3)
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
    write_dated(tmp_path, [0, 10, 20], 10)
    source = opened(tmp_path)
    (tmp_path / dated(10)).unlink()
    assert stretches_s(source) == [(0, 10), (20, 30)]
    assert dated(10) in source.warnings[0]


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
    audio = write_dated(tmp_path, [0, 60, 120], 10)
    source = opened(tmp_path, **{"from": begin, "to": end, "timezone": zone})
    assert stretches_s(source) == [(5, 10), (60, 65)]
    assert (source.span, source.seconds) == ((500, 6500), 10)
    np.testing.assert_array_equal(audio_of(source), audio[500:1500])


@pytest.mark.parametrize(
    ("span", "cause"),
    [({"from": 80}, "no audio"), ({"from": 20, "to": 30}, "no audio"), ({"from": 5, "to": 5}, "not after")],
)
def test_a_span_without_audio_is_refused(tmp_path, span, cause):
    write_dated(tmp_path, [0, 60], 10)
    with pytest.raises(UserError, match=cause):
        opened(tmp_path, **span)


def test_cuts_are_small_and_add_up_to_the_whole(tmp_path):
    audio = write_dated(tmp_path, [0, 10, 27, *range(100, 1000, 10)], 10)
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
    write_dated(tmp_path, range(2000), 1)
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
