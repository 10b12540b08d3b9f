"""A job that can be stopped and resumed. Finished chunks wait in the job's folder until the whole run is stored."""

import hashlib
import json
import os
import sqlite3
import uuid
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.flagged import FlaggedSeconds
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.settings import SECRETS, Settings
from hydrotone.stream.settings.analysis import AnalysisSettings
from hydrotone.stream.settings.recordings import InputSettings
from hydrotone.stream.store import clearing, folder
from hydrotone.stream.store.writer import Writer
from hydrotone.tools.archive import chunks
from hydrotone.tools.archive.joining import Joiner
from hydrotone.tools.archive.workers import Workers

_RESULT_SETTINGS = {*AnalysisSettings.model_fields, *InputSettings.model_fields, "all_detections", "waterfall_step"}
_TABLES = ("array", "calibration")


class Job:
    """Resumes the job in `out` if that has the same input and settings, and otherwise begins one."""

    def __init__(
        self, out: Path, source: FileSource, settings: Settings, workers: Workers, longest_s: float = chunks.LONGEST_S
    ) -> None:
        # Workers have other working folders, and need no secret.
        tables = {name: path.expanduser().absolute() for name in _TABLES if (path := getattr(settings, name))}
        self._settings = settings.model_copy(update=tables | dict.fromkeys(SECRETS))
        self._out, self._folder, self._source, self._workers = out, out / folder.JOB, source, workers
        fingerprint, manifest = _fingerprint(source, self._settings), self._folder / "job.json"
        job = json.loads(manifest.read_text()) if manifest.exists() and not settings.overwrite else {}
        if job.get("fingerprint") != fingerprint or folder.results(out) != [self._folder]:
            clearing.check(out, settings, live=False)
            edges_s = chunks.plan(source, settings, self._threads(), longest_s)
            clearing.clear(out)
            job = {"fingerprint": fingerprint, "run": uuid.uuid4().hex[:12], "edges_s": edges_s}
            self._folder.mkdir()
            _save(manifest, json.dumps(job).encode())
        self._run, self._edges_s = job["run"], job["edges_s"]
        self.flagged = FlaggedSeconds()
        self.chunks = len(self._edges_s) - 1
        self.finished = sum(self._path(number).exists() for number in range(self.chunks))

    def run(self) -> Generator[float, None, None]:
        """Yield the seconds of audio in each chunk as it is joined. Warnings go to the source's report."""
        joiner = Joiner(self._settings, self._run, self._source.seconds)
        try:
            with _alone(self._folder), closing(Writer(self._folder, self._settings, self._source)) as writer:
                for path in folder.day_files(self._folder).values():
                    folder.remove(path)  # joining again is quick, and needs no saved state
                for chunk in self._chunks():
                    self._source.report.include(chunk.report)
                    self.flagged.update({(channel, flag): seconds for (channel, flag), seconds in chunk.flagged})
                    for batch in joiner.add(chunk):
                        writer.write(batch)
                    yield len(chunk.windows)
                for batch in joiner.finish():
                    writer.write(batch)
        except tuple(self._workers.faults) as error:
            raise _stopped(next(why for kind, why in self._workers.faults.items() if isinstance(error, kind))) from None
        except (sqlite3.Error, OSError) as error:
            raise _stopped(str(error)) from None
        for path in folder.day_files(self._folder).values():
            for part in folder.with_journals(path):
                if part.exists():
                    part.rename(self._out / part.name)
        folder.remove(self._folder)

    def _chunks(self) -> Iterator[chunks.Chunk]:
        """In order. Only a few are out at a time, so that neither this process nor the scheduler fills up."""
        to_do = (number for number in range(self.chunks) if not self._path(number).exists())
        running: dict[Future[bytes], int] = {}
        for number in range(self.chunks):
            while not self._path(number).exists():
                for later in islice(to_do, max(2 * self._threads() - len(running), 0)):
                    running[self._submit(later)] = later
                for future in wait(running, 0.5, FIRST_COMPLETED).done:  # Windows holds Ctrl-C back during a wait
                    _save(self._path(running.pop(future)), future.result())
            yield chunks.Chunk.unpack(self._path(number).read_bytes())

    def _submit(self, number: int) -> Future[bytes]:
        span_s = self._edges_s[number : number + 2]
        task = (*span_s, chunks.audio_for(span_s[0], span_s[1], self._source, self._settings), self._settings)
        return self._workers.submit(chunks.analyse, *task, self._run, self._source.seconds)

    def _threads(self) -> int:
        return max(self._workers.count(), 1)

    def _path(self, number: int) -> Path:
        return self._folder / f"chunk-{number:06d}.msgpack"


def _stopped(cause: str) -> UserError:
    return UserError(f"the job stopped: {cause}. Mend that, and repeat the command to resume")


@contextmanager
def _alone(job: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with the process."""
    with closing(sqlite3.connect(job / "lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise UserError(f"the job in {job.parent} is still running: wait for it, or stop it first") from None
        yield


def _save(path: Path, data: bytes) -> None:
    """Whole or not at all, also through a power cut."""
    unfinished = path.with_suffix(".unfinished")
    with unfinished.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def _fingerprint(source: FileSource, settings: Settings) -> str:
    """Of all that decides the results."""
    digest = hashlib.sha256(version("hydrotone").encode())
    digest.update(repr(settings.model_dump(include=_RESULT_SETTINGS - {"source", *_TABLES})).encode())
    for path in filter(None, (settings.array, settings.calibration)):
        digest.update(path.read_bytes())
    for piece in source.pieces:
        digest.update(ascii((piece, piece.path.stat().st_mtime_ns, source.channels)).encode())
    return digest.hexdigest()
