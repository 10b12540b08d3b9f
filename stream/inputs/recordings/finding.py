"""From the paths that a user names to the audio files in them."""

import glob
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.files import AUDIO_FOLDER, AUDIO_PREFIX
from hydrotone.stream.inputs.recordings import names, suffixes
from hydrotone.stream.inputs.recordings.audio_file import AudioFile
from hydrotone.stream.inputs.recordings.formats import HEAD_BYTES, is_audio, open_audio, refusal
from hydrotone.stream.inputs.recordings.header import UnreadableError
from hydrotone.stream.inputs.recordings.readers import miniseed
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.inputs.recordings.strays import without_strays, without_twins
from hydrotone.stream.settings import Settings

MAX_FILES = 1_000_000
_SYSTEM_FOLDERS = ("$RECYCLE.BIN", "System Volume Information", "__MACOSX", "lost+found")
_LARGE_BYTES = 1 << 20  # more than a recorder's settings or firmware
_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?[ -~\s]+")


def find_audio(settings: Settings, report: InputReport, apart: bool = False) -> list[AudioFile]:
    """Each readable file once, in natural order. The others are reported; it is an error if none is left.

    Files that will be analysed `apart` need not be from one recorder.
    """
    if not settings.source:
        raise UserError("no input: name a file or a folder of recordings")
    named = [path for source in settings.source for path in _expand(source)]
    files, faults = [], []
    for path, is_wanted in _list_paths(named, settings, report):
        try:
            if not is_wanted:
                raise UnreadableError(refusal(path.suffix.lower()))
            files.append(open_audio(path, settings, report))
        except UnreadableError as error:
            faults.append((path, str(error)))
    if not files:
        others = f" (none of the {len(faults)} files can be read)" if len(faults) > 1 else ""
        raise UserError(f"cannot read {faults[0][0]}: {faults[0][1]}{others}")
    stems = {file.path.stem for file in files} if faults else set()
    for path, cause in faults:
        # The original of a file that is read, such as a .sud that was extracted, is no loss.
        if path.suffix.lower() in suffixes.AUDIO or not {path.stem, Path(path.stem).stem} & stems:
            report.skip(path, cause)
    files = list(without_twins(files, report))
    if apart:
        return files
    files = without_strays(files, named, report)
    for file in files:
        if file.header.partial:
            report.skip_part(file.path.name, file.header.warning)
        elif file.header.warning:
            report.warn(f"{file.path.name}: {file.header.warning}")
    return files


def _list_paths(named: list[Path], settings: Settings, report: InputReport) -> list[tuple[Path, bool]]:
    """Each recording, and whether it is to be read: the others only look like recordings."""
    paths: dict[str, tuple[Path, bool]] = {}
    real_folder = cache(os.path.realpath)
    # A shell's * also brings the logs that lie beside the audio.
    named = [path for path in named if not _is_companion(path.name) or path.is_dir()] or named
    for root in named:
        for path, is_wanted in _walk(root, settings, report) if root.is_dir() else [(root, True)]:
            folder, name = os.path.split(path)
            key = os.path.realpath(path) if path.is_symlink() else real_folder(folder) + os.sep + name
            if key not in paths or is_wanted > paths[key][1]:
                paths[key] = path, is_wanted
            if len(paths) > MAX_FILES:
                raise UserError(f"{root} brings the input to over {MAX_FILES} files: analyse it a folder at a time")
    if not paths:
        raise UserError(
            f"no audio files in {', '.join(settings.source)}: give WAV, FLAC or other audio files, "
            "or raw files with --rate, --dtype and --input-channels"
        )
    return sorted(paths.values(), key=lambda entry: names.natural_order(str(entry[0])))


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122 (pathlib would slow the listing)


def _is_companion(name: str) -> bool:
    return name.startswith("._") or _suffix(name) in suffixes.COMPANIONS


def _expand(source: str) -> list[Path]:
    """Absolute paths, so that workers in another folder find them. Patterns come unexpanded from a settings file."""
    path = Path(os.path.abspath(os.path.expanduser(source)))  # noqa: PTH100, PTH111 (no links followed, no errors)
    if source and (path.is_file() or path.is_dir()):
        return [path]
    if source and path.exists():
        raise UserError(f"{source} is a pipe or a device, not a file: send it to standard input, and give - instead")
    if source and (matches := glob.glob(str(path))):  # noqa: PTH207 (the pattern is absolute)
        return [Path(match) for match in matches]
    raise UserError(f"there is no file or folder {source!r}: check the path")


def _walk(folder: Path, settings: Settings, report: InputReport) -> Iterator[tuple[Path, bool]]:
    """Recordings at any depth, but not hidden files, nor the audio that was recorded into --out."""
    wanted = suffixes.AUDIO | suffixes.RAW if settings.dtype else suffixes.AUDIO
    own_folder = settings.out and (settings.out / AUDIO_FOLDER).resolve()
    seen = set()

    def skip(error: OSError) -> None:
        report.skip(Path(error.filename), f"it cannot be opened ({error.strerror})")

    for top, folders, files in os.walk(folder, onerror=skip, followlinks=True):
        parent = Path(top)
        seen.add(real := parent.resolve())
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and name not in _SYSTEM_FOLDERS and (parent / name).resolve() not in seen
        ]
        passed_over = (".", AUDIO_PREFIX) if real == own_folder and parent != folder else (".",)
        for name in files:
            if name.startswith(passed_over) or _is_companion(name) or (path := parent / name).is_fifo():
                continue
            if _suffix(name) in wanted:
                yield path, True
                continue
            head = _head(path)
            if miniseed.is_record(head):  # archives name these by the day, with no suffix
                yield path, True
            elif is_audio(head) or (head and _is_named_as_recording(path, head)):
                yield path, False


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b"\0"  # its name must tell


def _is_named_as_recording(path: Path, head: bytes) -> bool:
    suffix = _suffix(path.name)
    if suffix in suffixes.FOREIGN or _suffix(path.stem) in suffixes.AUDIO:
        return True
    if names.has_time(path.stem):  # text is a log, but a WISPR's .dat begins with text too
        return suffix in suffixes.DOUBTFUL or not _TEXT.fullmatch(head)
    return suffix in suffixes.DOUBTFUL and path.is_file() and path.stat().st_size >= _LARGE_BYTES
