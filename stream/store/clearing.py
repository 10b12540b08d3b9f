"""Every deletion of results: for --overwrite, and for --max-size-gb."""

import logging
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.files import scratch_folder
from hydrotone.stream.core.kind import Table
from hydrotone.stream.inputs.recordings.finding import find_audio
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.source import source_kind
from hydrotone.stream.store import folder
from hydrotone.stream.store.digest import kept_kinds
from hydrotone.stream.store.reader import Store

log = logging.getLogger(__name__)


def check(out: Path, settings: Settings, live: bool) -> None:
    """Make the folder ready, or raise UserError. Nothing is removed yet."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        with scratch_folder(out):
            pass
    except OSError as error:
        raise UserError(f"cannot write results in {out}: {error.strerror}. Give --out another folder") from None
    earlier = folder.results(out, (name for name, kind in kept_kinds(settings).items() if isinstance(kind.kept, Table)))
    if earlier and not live and not settings.overwrite:
        cure = "give --out another folder, or add --overwrite"
        if out / folder.JOB in earlier:
            raise UserError(f"{out} holds an unfinished job: repeat its command to resume it, {cure}")
        raise UserError(f"{out} holds earlier results: {cure}")
    if earlier and (settings.overwrite or settings.max_size_gb):
        inputs = _inputs(settings)
        for path in earlier:
            if _identity(path) in inputs:
                flag = "--overwrite" if settings.overwrite else "--max-size-gb"
                raise UserError(f"{flag} would remove the input {path}: give --out another folder")


def clear(out: Path) -> None:
    """Remove the earlier results. Call it after `check`, and only once the new input has given audio."""
    # With no store beside it, a file called events.csv may well be the user's own.
    spared = () if folder.day_files(out) else folder.REPORTS
    try:
        for path in folder.results(out, _stored_tables(out)):
            if path.name not in spared:
                folder.remove(path)
    except OSError as error:
        raise UserError(f"cannot remove {error.filename}: {error.strerror}. Give --out another folder") from None


class SizeCap:
    """Keeps the day files and audio of a folder within `most_bytes`, by removing those written longest ago."""

    def __init__(self, out: Path, most_bytes: float) -> None:
        self._out, self._most_bytes = out, most_bytes
        self._growing: set[Path] | None = None
        self._settled_bytes = 0  # of the other files, which may be thousands: they are measured only when it matters

    def hold(self, in_use: Collection[Path | None]) -> None:
        growing = {path for path in in_use if path}
        room = self._most_bytes - sum(map(folder.size_bytes, growing))
        if growing == self._growing and self._settled_bytes <= room:
            return
        settled = {*folder.day_files(self._out).values(), *folder.audio_files(self._out)} - growing
        self._growing, self._settled_bytes = growing, sum(map(folder.size_bytes, settled))
        for path in sorted(settled, key=lambda path: (path.stat().st_mtime, path)):
            if self._settled_bytes <= room:
                break
            size = folder.size_bytes(path)
            folder.remove(path)
            self._settled_bytes -= size
            log.info("deleted %s (%.1f MB) to stay within --max-size-gb", path, size / 1e6)


def _stored_tables(out: Path) -> set[str]:
    with suppress(UserError):
        store = Store(out)
        return {kind for run in store.runs() for kind in store.tables(run.run)}
    return set()


def _inputs(settings: Settings) -> set[tuple[int, int] | None]:
    files: list[Path | int] = [path for path in (settings.array, settings.calibration) if path]
    kind = source_kind(settings) if settings.source else None
    if kind == "pipe":
        files.append(0)  # standard input may be a file
    elif kind == "files":
        report = InputReport()
        with suppress(UserError):  # a recorder node's input may lie on another host
            files += [file.path for file in find_audio(settings, report)]
        files += report.skipped
    return set(map(_identity, files)) - {None}


def _identity(file: Path | int) -> tuple[int, int] | None:
    """The same for every link to a file, and for every spelling of its name."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino or status.st_mtime_ns  # some network shares do not number their files
