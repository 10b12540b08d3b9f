"""A stored run's audio on disk: the recordings that it was made from, or what --record-audio kept.

Only the store says which files these are. A page never names one.
"""

import json
import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.folder import audio_files
from hydrotone.stream.store.rows import Recording
from hydrotone.tools.display.sound.base import Stretch
from hydrotone.tools.results.stored import StoredResults

_READING = ("rate", "dtype", "input_channels")  # the settings that say how a file is read
_FILLED_GAP_S = 3.0  # recorded audio keeps a shorter gap as silence


class _Take(NamedTuple):
    """Files side by side, or a part of them, and their place in the run."""

    source: FileSource
    zero_s: float  # the time of the source's sample 0
    start_s: float
    end_s: float
    present: tuple[bool, ...] = (True,)  # for each file; a missing one's channels are silent

    def widened(self, samples: RealArray) -> RealArray:
        if all(self.present):
            return samples
        whole = np.zeros((len(samples), self.channels), np.float32)
        whole[:, np.repeat(self.present, self.channels // len(self.present))] = samples
        return whole

    @property
    def channels(self) -> int:
        return self.source.channels * len(self.present) // sum(self.present)


class _FileSound(ABC):
    @abstractmethod
    def _takes(self, start_s: float, end_s: float) -> Iterator[_Take]:
        """Those that reach into the span, in order. Raises UserError for one that is not at hand."""

    def stretch_from(self, time_s: float) -> Stretch | None:
        take = next(self._takes(time_s, math.inf), None)
        return take and Stretch(take.start_s, take.end_s, take.source.rate, 0.0, list(range(1, take.channels + 1)))

    def blocks(self, start_s: float, end_s: float) -> Iterator[tuple[float, RealArray]]:
        for take in self._takes(start_s, end_s):
            rate = take.source.rate
            span_s = max(start_s, take.start_s), min(end_s, take.end_s)
            for block in take.source.cut(*(round((time_s - take.zero_s) * rate) for time_s in span_s)).blocks():
                yield take.zero_s + block.index / rate, take.widened(block.samples)


class Recordings(_FileSound):
    """`moved` has the files that are no longer where they were, by name."""

    def __init__(self, results: StoredResults, moved: dict[str, list[Path]]) -> None:
        self._recordings = results.recordings
        self._reading = tuple((name, results.settings.get(name)) for name in _READING)
        self._moved = moved

    def _takes(self, start_s: float, end_s: float) -> Iterator[_Take]:
        recordings = self._recordings
        for index in range(bisect_right(recordings, start_s, key=lambda each: each.end_s), len(recordings)):
            if recordings[index].start_s >= end_s:
                return
            try:
                yield self._take(recordings[index])
            except UserError:
                if end_s == math.inf:  # else it only borders on the audio that is wanted
                    raise

    def _take(self, recording: Recording) -> _Take:
        paths = [name and self._find(name) for name in json.loads(recording.beside or "null") or [recording.path]]
        source = _opened([path for path in paths if path], self._reading)
        parts = [each for each in self._recordings if each.path == recording.path]
        pieces = source.pieces[parts.index(recording) :]
        if not pieces or abs(pieces[0].samples - (recording.end_s - recording.start_s) * source.rate) > 1:
            raise UserError(f"{recording.path} has changed since it was analysed, so it is not played")
        zero_s = recording.start_s - pieces[0].first_index / source.rate
        return _Take(source, zero_s, recording.start_s, recording.end_s, tuple(map(bool, paths)))

    def _find(self, stored: str) -> Path:
        """Of several files of that name, the one in the folders most like its own."""
        parts = PureWindowsPath(stored).parts[::-1]  # it splits the paths of every system
        found = [Path(stored)] if Path(stored).is_file() else self._moved.get(parts[0], [])
        if not found:
            raise UserError(f"the recording {stored} is not there now: name its folder with `view --recordings`")
        return max(found, key=lambda path: [one == other for one, other in zip(path.parts[::-1], parts, strict=False)])


class RecordedAudio(_FileSound):
    def __init__(self, results: StoredResults) -> None:
        self._results = results

    def _takes(self, start_s: float, end_s: float) -> Iterator[_Take]:
        end_s = min(end_s, self._results.extent_s[1])
        for path, zero_s in self._places(start_s):
            if zero_s >= end_s:
                return
            source = _opened([path], ())
            if (last_s := zero_s + source.span[1] / source.rate) > start_s:
                yield _Take(source, zero_s, zero_s, last_s)

    def _places(self, time_s: float) -> Iterator[tuple[Path, float]]:
        """Each file with the time of its first sample, from one that begins by this time on."""
        results = self._results
        dated = [path for path in self._files if path.stem.endswith("Z")]
        if dated and (utc := results.utc_at(time_s)) is not None:
            for path in dated[max(bisect_right(dated, utc, key=_utc_of) - 1, 0) :]:
                yield path, time_s + _utc_of(path) - utc
        elif self._files and self._files[0].stem.endswith("-000001") and len(results.store.runs()) == 1:
            # Files without UTC lie end to end, but for the gaps.
            gaps, folded_s = results.gaps.longer_than(_FILLED_GAP_S), results.extent_s[0]
            for path in self._files:
                yield path, float(gaps.unfold(folded_s + _FILLED_GAP_S / 2)) - _FILLED_GAP_S / 2
                folded_s += _opened([path], ()).seconds or 0

    @cached_property
    def _files(self) -> list[Path]:
        return audio_files(self._results.store.folder) if self._results.settings.get("record_audio") else []


def _utc_of(path: Path) -> float:
    return datetime.strptime(path.stem.rpartition("-")[2], "%Y%m%dT%H%M%S.%fZ").replace(tzinfo=UTC).timestamp()


def _opened(paths: list[Path], reading: tuple[tuple[str, object], ...]) -> FileSource:
    stamps = tuple((status.st_size, status.st_mtime_ns) for status in map(Path.stat, paths))
    return _open(tuple(map(str, paths)), reading, stamps)


@lru_cache(maxsize=256)
def _open(paths: tuple[str, ...], reading: tuple[tuple[str, object], ...], _: Hashable) -> FileSource:
    """The last argument changes with the files."""
    join = "channels" if len(paths) > 1 else "auto"
    return FileSource(Settings.model_validate({"source": paths, "join": join, **dict(reading)}))
