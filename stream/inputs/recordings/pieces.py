"""Where each file lies in the stream, for the store and for archive jobs."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hydrotone.stream.inputs.recordings.takes import Take
from hydrotone.stream.inputs.recordings.timeline import Placed


@dataclass(frozen=True, slots=True)
class Piece:
    """The place in the stream of a file, or of each part of one that has gaps inside it.

    End to end, a file's pieces are all the samples that it holds. Of files side by side, the first stands for all.
    """

    path: Path
    first_index: int
    samples: int
    beside: tuple[Path | None, ...] = ()  # all the files side by side, in channel order; None is a missing one


def one_a_take(line: Iterable[Placed]) -> Iterable[Placed]:
    return {id(placed.take): placed for placed in line}.values()


def pieces_of(line: list[Placed]) -> list[Piece]:
    pieces = (piece for placed in one_a_take(line) for piece in _pieces(placed.take, placed.index))
    return sorted(pieces, key=lambda piece: piece.first_index)


def _pieces(take: Take, index: int) -> Iterator[Piece]:
    """What a file holds between its runs, such as a marker, goes with the run before."""
    file, beside = take.lead, tuple(each.path if each else None for each in take.files if len(take.files) > 1)
    if not file.header.runs:
        yield Piece(file.path, index, take.samples, beside)
        return
    edges = [0, *(run.first for run in file.runs[1:]), file.header.samples]
    for run, (first, stop) in zip(file.runs, itertools.pairwise(edges), strict=True):
        yield Piece(file.path, index + run.index - (run.first - first), stop - first, beside)
