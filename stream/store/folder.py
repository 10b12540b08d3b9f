"""The names of the files in a folder of results. Nothing else there is ever touched."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from hydrotone.stream.core.files import AUDIO_FOLDER, AUDIO_PREFIX
from hydrotone.stream.core.times import utc_moment

DAY_S = 86_400
REPORTS = ("detections.csv", "tracks.csv", "events.csv", "vessels.csv", "presence.csv", "overview.png")
JOB = "hydrotone-job"

_DAY_FILE = re.compile(r"hydrotone-(\d{4}-\d\d-\d\d|day-\d+)(?:-part(\d+))?\.sqlite")
_AUDIO_FILE = re.compile(AUDIO_PREFIX + r"(\d{8}T\d{6}\.\d{6}Z|\d{6,})\.wav")


def day_name(time_s: float, utc: float | None) -> str:
    """The UTC date or, without one, the day of the run."""
    if utc is None:
        return f"day-{int(max(time_s, 0) // DAY_S) + 1:04d}"
    return utc_moment(utc).date().isoformat()


def day_file(folder: Path, day: str, part: int) -> Path:
    return folder / (f"hydrotone-{day}.sqlite" if part == 1 else f"hydrotone-{day}-part{part}.sqlite")


def day_files(folder: Path) -> dict[tuple[str, int], Path]:
    """By day and part, in that order."""
    matches = [match for path in folder.glob("*.sqlite") if (match := _DAY_FILE.fullmatch(path.name))]
    return dict(sorted(((match[1], int(match[2] or 1)), folder / match[0]) for match in matches))


def audio_files(folder: Path) -> list[Path]:
    """A file that the user has renamed, or moved to a folder within, is theirs."""
    return sorted(path for path in (folder / AUDIO_FOLDER).glob("*.wav") if _AUDIO_FILE.fullmatch(path.name))


def results(folder: Path, tables: Iterable[str] = ()) -> list[Path]:
    """All that Hydrotone has put in the folder, exports aside. `tables` are the kinds that have a CSV file too."""
    names = (*REPORTS, *(f"{kind}.csv" for kind in tables), JOB)
    named = [path for name in names if (path := folder / name).exists()]
    return [*day_files(folder).values(), *audio_files(folder), *named]


def size_bytes(path: Path) -> int:
    return sum(part.stat().st_size for part in with_journals(path) if part.exists())


def remove(path: Path) -> None:
    if path.name == JOB:
        shutil.rmtree(path)
    for part in with_journals(path):
        part.unlink(missing_ok=True)


def with_journals(path: Path) -> list[Path]:
    endings = ("", "-wal", "-shm", "-journal") if path.suffix == ".sqlite" else ("",)
    return [path.with_name(path.name + ending) for ending in endings]
