"""What a file says of itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.inputs.recordings.report import InputReport

FINE_JITTER_S = 0.05  # how far a time with fractions of a second may be off, either way
STAMP_JITTER_S = 0.5  # the same for a stream's packets, which a live encoder stamps by the wall clock


class UnreadableError(Exception):
    """One file cannot be used, or not to its end. The text gives the cause, to follow the file's name."""


class Request(NamedTuple):
    """Samples `first` up to `stop` of those that a file holds, in pieces of about `step`."""

    path: Path
    channels: int
    first: int
    stop: int
    step: int
    report: InputReport  # for damage that is worked around

    def spans(self) -> Iterator[tuple[int, int]]:
        return ((low, min(low + self.step, self.stop)) for low in range(self.first, self.stop, self.step))


class Decoder(Protocol):
    def read(self, request: Request, /) -> Iterator[RealArray]:
        """Consecutive pieces, samples by channels. May end early, or raise OSError or `UnreadableError`."""


@dataclass(frozen=True, slots=True, order=True)
class Run:
    """Samples of a file that were taken without a break."""

    index: int  # of the first, counted from the file's start time with its gaps included
    first: int  # where the file holds it
    samples: int
    gain: int = 1  # by which the stored values were multiplied

    @property
    def stop(self) -> int:
        return self.index + self.samples


class Clock(NamedTuple):
    """The time at which a file says that it starts."""

    moment: datetime  # without a zone unless the file gives one
    firm: bool = False  # True where editors drop it, so that a clip cannot have kept its original's
    fine: bool = False  # whether it is right to a fraction of a second
    series: str | None = None  # what one recorder's files share, if their names do not show it


@dataclass(frozen=True, slots=True)
class Header:
    rate: float | None  # None where the format has no place for it
    channels: int
    samples: int  # that it holds in each channel
    decoder: Decoder
    warning: str = ""  # damage that was worked around
    partial: bool = False  # whether the warning tells of audio that is left out
    runs: tuple[Run, ...] = ()  # none if all the samples are one run
    clock: Clock | None = None
    stream_s: float | None = None  # where a segment begins on the clock of the stream that it was cut from


def miscount(stated: int, present: int) -> str:
    """The warning for a header that is wrong about the number of samples."""
    return f"its header states {stated} samples, but {present} are there and are read" if present != stated else ""


def lay_out(parts: Iterable[Run], rate: float, jitter_s: float = FINE_JITTER_S) -> tuple[Run, ...]:
    """Runs from parts that each claim an index. A part that is early, or late only by jitter, follows the last."""
    runs: list[Run] = []
    for part in parts:
        if part.samples <= 0:
            continue
        if runs and part.index - runs[-1].stop <= max(1, jitter_s * rate):
            last = runs[-1]
            if (last.first + last.samples, last.gain) == (part.first, part.gain):
                runs[-1] = replace(last, samples=last.samples + part.samples)
                continue
            part = replace(part, index=last.stop)
        runs.append(part)
    return tuple(runs)
