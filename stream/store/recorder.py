"""The stage that stores results."""

import math
import sqlite3
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from hydrotone.stream.errors import UserError
from hydrotone.stream.message import Message
from hydrotone.stream.settings import Settings
from hydrotone.stream.store import folder
from hydrotone.stream.store.digest import KINDS, Batch, Digest
from hydrotone.stream.store.rows import Event, Recording
from hydrotone.stream.store.writer import Writer

_MOST_WAITING = 240  # batches held while the disk refuses them: about two minutes
_PARTS = 10  # a capped store is kept in about this many files, so that removing one loses little


class Recorder:
    """Keeps what `process` is given, and writes it at each `flush`. A new run may begin at any time.

    If the disk refuses, `warnings` says so and rows wait; writing resumes by itself.
    """

    def __init__(self, settings: Settings, recordings: Sequence[Recording] = ()) -> None:
        self.takes: tuple[str, ...] = KINDS
        self.warnings: list[str] = []
        self._settings, self._out = settings, _out(settings)
        self._most_bytes = (settings.max_size_gb or math.inf) * 1e9
        self._writer = Writer(self._out, settings, recordings, self._most_bytes / _PARTS)
        self._digest = Digest(settings)
        self._waiting: deque[Batch] = deque()
        self._run = self._day = ""
        self._trimmed_for: list[Path | None] = []

    @staticmethod
    def check(settings: Settings, live: bool) -> None:
        """Make the folder ready, or raise UserError. Call it once, and last: with --overwrite it removes results."""
        out = _out(settings)
        try:
            out.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=out).close()
        except OSError as error:
            raise UserError(f"cannot write results in {out}: {error.strerror}. Give --out another folder") from None
        earlier = folder.results(out)
        if earlier and not live and not settings.overwrite:
            raise UserError(f"{out} holds earlier results: give --out another folder, or add --overwrite")
        if settings.overwrite:
            inputs = {Path(name).resolve() for name in settings.source}
            if any(inputs & {path, *path.parents} for path in folder.audio_files(out.resolve())):
                raise UserError(f"--overwrite would remove the input, the audio in {out}: give --out another folder")
            for path in earlier:
                folder.remove(path)

    def process(self, message: Message) -> list[Message]:
        if message.run != self._run:
            self._end_batch()
            self._run, self._digest = message.run, Digest(self._settings)
        if message.kind == "tonals" and (day := folder.day_name(message.end_s, message.utc)) != self._day:
            self._end_batch()
            self._day = day
        self._digest.add(message)
        return []

    def flush(self) -> None:
        self._end_batch()
        try:
            self._trim()
            while self._waiting:
                self._writer.write(self._waiting[0])
                self._waiting.popleft()
        except (sqlite3.Error, OSError) as error:
            self.warnings = [f"cannot store results in {self._out}: {error}. Make room there, or check the disk"]
            self._writer.close()
            while len(self._waiting) > _MOST_WAITING:
                self._give_up(self._waiting.popleft(), self._waiting[0])
        else:
            self.warnings = []

    def close(self) -> None:
        self.flush()
        self._writer.close()

    def _end_batch(self) -> None:
        if batch := self._digest.take():
            self._waiting.append(batch)

    def _trim(self) -> None:
        """Whenever a file is begun, leave room for it to grow, with its log and the audio."""
        in_use = [self._writer.path]
        if self._settings.max_size_gb and in_use != self._trimmed_for:
            folder.trim(self._out, self._most_bytes * (1 - 3 / _PARTS), in_use)
            self._trimmed_for = in_use

    @staticmethod
    def _give_up(lost: Batch, following: Batch) -> None:
        """Drop a batch's rows, but pass on its passages and gaps, and a note of the time that is lost."""
        if lost.run == following.run:
            start_s = min([lost.start_s, *(event.start_s for event in lost.events if event.event == "unstored")])
            kept = [event for event in lost.events if not event.event.startswith(("track", "unstored"))]
            following.events[:0] = [*kept, Event("unstored", start_s, lost.end_s, lost.utc, {})]


def _out(settings: Settings) -> Path:
    return settings.out or Path(settings.name)
