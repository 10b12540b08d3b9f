"""Files and folders as one stream."""

import bisect
import copy
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Self

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.times import duration_text, parse_moment, parse_zone, unix_time, utc_text
from hydrotone.stream.core.wording import count_of, printable
from hydrotone.stream.inputs.recordings.finding import find_audio
from hydrotone.stream.inputs.recordings.pieces import Piece, one_a_take, pieces_of
from hydrotone.stream.inputs.recordings.recorders import soundtrap_tones
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.inputs.recordings.starts import date_files
from hydrotone.stream.inputs.recordings.takes import group_takes
from hydrotone.stream.inputs.recordings.timeline import Placed, place
from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.settings import Settings

_BLOCK_VALUES = 1 << 19
_BLOCK_S = 2.0


def block_samples(rate: float, channels: int) -> int:
    """How much recorded audio is handed on at a time."""
    return max(1, min(_BLOCK_VALUES // channels, int(_BLOCK_S * rate)))


class FileSource:
    """Opening reads every header; samples are read as they are needed, from one take's files at a time."""

    live = False

    def __init__(self, settings: Settings) -> None:
        self.report = InputReport()
        recordings = date_files(find_audio(settings, self.report), settings, self.report)
        takes = group_takes(recordings, settings, self.report)
        self._line = place(takes, self.report)
        if settings.start_utc is not None:
            self._set_start(settings.start_utc)
        columns = zip(*(take.files for take in takes), strict=True)
        self._widths = [next((file.header.channels for file in column if file), 1) for column in columns]
        self._loop = settings.loop
        self.rate = takes[0].lead.rate
        self.channels = sum(self._widths)
        self.span = self._chosen_span(settings)  # the index of the first sample, and one past that of the last
        # Two strides leave one that is wholly empty, wherever the lap ends.
        lap_s = (self.span[1] - self.span[0]) / self.rate + 2 * settings.stride
        self._lap_samples = round(math.ceil(lap_s) * self.rate)
        if self._loop and self.longest_stretch_s < settings.window:
            raise UserError(
                f"the audio is too short to loop: no window of {settings.window:g} s fits in it, and none spans the "
                "loop's end. Give more audio, or a shorter --window"
            )
        if any(take.lead.soundtrap for take in takes):
            self.report.note("Where a SoundTrap's file opens with calibration tones, they are left out")

    @property
    def seconds(self) -> float | None:
        return None if self._loop else self._lap_s()

    @property
    def longest_stretch_s(self) -> float:
        """The most audio that has no gap in it."""
        longest = began = reached = 0
        for _, first, stop in self._stretches():
            began = first if first > reached else began
            longest, reached = max(longest, stop - began), stop
        return longest / self.rate

    @property
    def pieces(self) -> list[Piece]:
        """Every file, also those outside --from and --to. A cut keeps only the ones that it reads."""
        return pieces_of(self._line)

    @property
    def warnings(self) -> list[str]:
        """Skipped files and the like. Reading may add to them."""
        return self.report.warnings

    def cut(self, first_index: int, stop_index: int) -> Self:
        """A part of the stream, with the same indices and UTC. It is small, can be pickled, and does not loop."""
        part = copy.copy(self)
        first = max(first_index, self.span[0])
        part.span = (first, max(first, min(stop_index, self.span[1])))
        part._line = [placed for placed, _, _ in part._stretches()]
        part.report, part._loop = InputReport(), False
        return part

    def describe(self) -> list[str]:
        stretches = list(self._stretches())
        if not stretches:
            return ["No audio"]
        (head, first, _), (tail, _, stop) = stretches[0], stretches[-1]
        takes = [placed.take for placed in one_a_take(placed for placed, _, _ in stretches)]
        paths = [file.path for take in takes for file in take.files if file]
        files = paths[0].name if len(paths) == 1 else f"{len(paths)} files, {paths[0].name} to {paths[-1].name}"
        channels = count_of(self.channels, "channel")
        lines = [f"{files}: {channels} at {self.rate:.10g} Hz, {duration_text(self._lap_s())} of audio"]
        begins, ends = head.utc_at(first), tail.utc_at(stop)
        if begins is None or ends is None:
            lines.append("No start time is known, so results have no UTC (--start or --name-pattern gives one)")
        else:
            lines.append(f"From {utc_text(begins)} to {utc_text(ends)}")
        lines += self.report.notes
        lines += self._describe_gaps(stretches, len(takes))
        if self.report.skipped:
            lines.append(f"{count_of(len(self.report.skipped), 'file')} skipped")
        return list(map(printable, lines))

    def blocks(self) -> Iterator[Block]:
        """With --loop indices and UTC count on. A gap parts the laps, or averages would find lines in their noise."""
        for shift in itertools.count(0, self._lap_samples):
            block = None
            for block in itertools.chain.from_iterable(itertools.starmap(self._read, self._stretches())):
                utc = None if block.utc is None else block.utc + shift / self.rate
                yield replace(block, index=block.index + shift, utc=utc)
            if not self._loop or block is None:  # or files that are gone would be tried for ever
                return

    def _describe_gaps(self, stretches: list[tuple[Placed, int, int]], takes: int) -> Iterator[str]:
        between_s, inside_s = list[float](), list[float]()
        for (before, _, ended), (placed, began, _) in itertools.pairwise(stretches):
            if began > ended:
                (inside_s if placed.take is before.take else between_s).append((began - ended) / self.rate)
        for where, gaps_s in ("between", between_s), ("inside", inside_s):
            if gaps_s:
                total, longest = duration_text(sum(gaps_s)), duration_text(max(gaps_s))
                yield f"{count_of(len(gaps_s), 'gap')} {where} files: {total} in all, longest {longest}"
        if takes > 1 and not between_s:
            yield "No gaps between files"

    def _lap_s(self) -> float:
        return sum(stop - first for _, first, stop in self._stretches()) / self.rate

    def _stretches(self) -> Iterator[tuple[Placed, int, int]]:
        """Each take within the span, with the first and stop index of what is read from it."""
        low = bisect.bisect_right(self._line, self.span[0], key=lambda placed: placed.stop)
        high = bisect.bisect_left(self._line, self.span[1], key=lambda placed: placed.first)
        for placed in self._line[low:high]:
            yield placed, max(placed.first, self.span[0]), min(placed.stop, self.span[1])

    def _read(self, placed: Placed, first: int, stop: int) -> Iterator[Block]:
        step = block_samples(self.rate, self.channels)
        if placed.take.lead.soundtrap and first - placed.index < soundtrap_tones.LOOK_S * self.rate:
            first = max(first, placed.index + soundtrap_tones.tones_end(placed.take.lead))
        low, high = first - placed.index, stop - placed.index
        readers = [file.read(low, high, step, self.report) if file else iter(()) for file in placed.take.files]
        for index in range(first, stop, step):
            parts = [next(reader, None) for reader in readers]
            if all(part is None for part in parts):
                return
            yield Block(self._join(parts), index, placed.utc_at(index))

    def _join(self, parts: list[RealArray | None]) -> RealArray:
        """Files side by side, with silence for what one of them lacks."""
        if len(parts) == 1 and parts[0] is not None:
            return parts[0]
        joined = np.zeros((self.channels, max(len(part) for part in parts if part is not None)), np.float32)
        for part, stop in zip(parts, itertools.accumulate(self._widths), strict=True):
            if part is not None:
                joined[stop - part.shape[1] : stop, : len(part)] = part.T
        return np.ascontiguousarray(joined.T)

    def _set_start(self, utc: float) -> None:
        named = self._line[0].utc
        self._line = [
            replace(placed, utc=utc + (placed.index * placed.sample_s if named is None else (placed.utc or 0) - named))
            for placed in self._line
        ]
        self.report.note("--start sets the time of the first sample")

    def _chosen_span(self, settings: Settings) -> tuple[int, int]:
        end = self._line[-1].stop
        first = self._index_of(settings.from_, settings) if settings.from_ else 0
        stop = self._index_of(settings.to, settings) if settings.to else end
        if settings.from_ and settings.to and stop <= first:
            raise UserError(f"--to {settings.to} is not after --from {settings.from_}: both count from the same start")
        inside = [placed for placed in self._line if max(placed.first, first) < min(placed.stop, stop)]
        if not inside:
            begins = "" if self._line[0].utc is None else f" from {utc_text(self._line[0].utc)}"
            raise UserError(
                f"--from and --to leave no audio: the files span {duration_text(end / self.rate)}{begins}. "
                "Choose a part of that which is not a gap"
            )
        return max(first, inside[0].first), min(stop, inside[-1].stop)

    def _index_of(self, text: str, settings: Settings) -> int:
        moment = parse_moment(text)
        if not isinstance(moment, datetime):
            return round(moment * self.rate)
        if self._line[0].utc is None:
            raise UserError(f"cannot find {text} in files that have no start time: give seconds, or --start")
        utc = unix_time(moment, parse_zone(settings.timezone))
        placed = next((placed for placed in reversed(self._line) if (placed.utc or 0) <= utc), self._line[0])
        return placed.index + round((utc - (placed.utc or 0)) / placed.sample_s)
