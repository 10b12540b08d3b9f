"""Stores results as they come."""

import math
import sqlite3
from collections import deque
from pathlib import Path
from typing import Any

from hydrotone.stream.core.coverage import Coverage
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.sources.base import Source
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.source import source_kind
from hydrotone.stream.store import clearing
from hydrotone.stream.store.digest import Batch, Digest
from hydrotone.stream.store.passages import latest
from hydrotone.stream.store.rows import Event
from hydrotone.stream.store.writer import Writer

_MOST_WAITING = 240  # batches held while the disk refuses them: a minute or more
_PARTS = 10  # a capped store is kept in about this many files, so that removing one loses little


class Recorder:
    """Keeps what `process` is given, and writes it at each `flush`. A new run may begin at any time.

    If the disk refuses, `warnings` says so and rows wait; writing resumes by itself.
    With --overwrite, earlier results go when the first new one comes. `memo` tells a restarted recorder that they have.
    """

    def __init__(self, settings: Settings, source: Source | None = None, memo: dict[str, Any] | None = None) -> None:
        self.warnings: list[str] = []
        self._settings, self._out = settings, _out(settings)
        self._most_bytes = (settings.max_size_gb or math.inf) * 1e9
        source = source or _replayed(settings)
        self._seconds = source.seconds if source else None
        self._writer = Writer(self._out, settings, source, self._most_bytes / _PARTS)
        self._digest = Digest(settings, self._seconds)
        self._coverage = Coverage()
        self.takes = self._digest.takes
        self._waiting: deque[Batch] = deque()
        self._run = ""
        self._memo = {} if memo is None else memo
        self._cap = clearing.SizeCap(self._out, self._most_bytes) if settings.max_size_gb else None
        self._audio = None
        if settings.record_audio:
            from hydrotone.stream.store.audio import AudioLog  # loads Numba

            self._audio = AudioLog(self._out, settings, self._most_bytes / _PARTS)
            self.takes |= {"wave"}

    @staticmethod
    def check(settings: Settings, live: bool) -> None:
        """Make the folder ready, or raise UserError."""
        clearing.check(_out(settings), settings, live)

    def process(self, message: Message[Any]) -> None:
        if self._awaits_clearing() and message.kind not in ("end", "events"):  # these come without audio too
            clearing.clear(self._out)
            self._memo["cleared"] = True
        if message.run != self._run:
            self._waiting += self._digest.take()
            self._run, self._digest = message.run, Digest(self._settings, self._seconds, self._coverage)
        if message.kind in self._digest.takes:
            self._digest.add(message)
        elif self._audio:
            self._audio.add(message)

    def flush(self) -> None:
        if self._awaits_clearing():
            return
        self._waiting += self._digest.take()
        self.warnings = []
        for step in (self._write_rows, self._write_audio, self._hold_cap):
            try:
                step()
            except (sqlite3.Error, OSError) as error:
                self.warnings = [f"cannot store results in {self._out}: {error}. Make room there, or check the disk"]
                self._writer.close()
        while len(self._waiting) > _MOST_WAITING:
            self._give_up(self._waiting.popleft(), self._waiting[0])

    def close(self) -> None:
        if self._audio:
            self._audio.end_stretch()
        self.flush()
        self._writer.close()

    def _write_rows(self) -> None:
        while self._waiting:
            self._writer.write(self._waiting[0])
            self._waiting.popleft()

    def _write_audio(self) -> None:
        if self._audio:
            self._audio.flush()

    def _hold_cap(self) -> None:
        if self._cap:
            self._cap.hold([self._writer.path, self._audio.path if self._audio else None])

    def _awaits_clearing(self) -> bool:
        return self._settings.overwrite and "cleared" not in self._memo

    @staticmethod
    def _give_up(lost: Batch, following: Batch) -> None:
        """Drop a batch's rows, but pass on its passages and gaps, and a note of the time that is lost."""
        if lost.run == following.run:
            start_s = min([lost.start_s, *(event.start_s for event in lost.events if event.event == "unstored")])
            kept = [event for event in lost.events if not event.event.startswith(("track", "unstored"))]
            following.passages[:0] = latest(lost.passages)
            following.events[:0] = [*kept, Event("unstored", start_s, lost.end_s, lost.utc, {})]


def _out(settings: Settings) -> Path:
    return settings.out or Path(settings.name)


def _replayed(settings: Settings) -> Source | None:
    """The files that another node replays, so that results can be placed in them."""
    try:
        return FileSource(settings) if source_kind(settings) == "files" and not settings.loop else None
    except UserError:  # they are on another host
        return None
