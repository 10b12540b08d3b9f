"""Open an audio file of any format."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from hydrotone.stream.inputs.recordings import suffixes
from hydrotone.stream.inputs.recordings.audio_file import AudioFile
from hydrotone.stream.inputs.recordings.header import Header, UnreadableError
from hydrotone.stream.inputs.recordings.readers import ffmpeg, flac, joined, miniseed, mp3, research, riff, sndfile, wav
from hydrotone.stream.inputs.recordings.recorders import audiomoth, broadcast, guano, harp, soundtrap
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.settings.analysis import MAX_CHANNELS
from hydrotone.stream.settings.recordings import MAX_RATE_HZ, InputSettings

HEAD_BYTES = 64  # enough to tell any format
_NPY_MAGIC = b"\x93NUMPY"
_ADVICE = {
    ".sud": "it is a compressed SoundTrap file. Extract the WAV with SoundTrap Host",
    ".dwv": "it holds a SoundTrap's clicks laid end to end. Give the WAV beside it",
}
_UNKNOWN = "Convert it to WAV or, for raw samples, give --rate, --dtype and --input-channels"


def is_audio(head: bytes) -> bool:
    """Whether a file that begins so is certain to hold audio, whatever its name."""
    return riff.is_wave(head) or head.startswith((flac.MAGIC, ffmpeg.WAVPACK_MAGIC, *sndfile.MAGIC))


def refusal(suffix: str) -> str:
    """Why a file in a folder is not read, though it looks like a recording."""
    if suffix in suffixes.VIDEO:
        return "a video's sound is read only if the file is named"
    return _ADVICE.get(suffix, f"it looks like a recording, but not of a kind that is read from folders. {_UNKNOWN}")


def open_audio(path: Path, settings: InputSettings, report: InputReport) -> AudioFile:
    """Read a file's header and its log, and close them again. Raises `UnreadableError`."""
    chunks: riff.Chunks = {}
    try:
        with path.open("rb") as file:
            header = _read_header(file, path.suffix.lower(), settings, chunks)
            if header.samples <= 0:
                raise UnreadableError("it has a header but no samples")
            header = _with_own_times(header, chunks)
            header = audiomoth.with_skipped_stretches(header, path, file, chunks.get(b"LIST", b""))
    except OSError as error:
        raise UnreadableError(f"it cannot be opened ({error.strerror or error})") from None
    if header.channels > MAX_CHANNELS:
        raise UnreadableError(f"it states {header.channels} channels, and the limit is {MAX_CHANNELS}")
    return soundtrap.with_log(AudioFile(path, header, true_rate(header.rate, settings.rate)), report)


def _read_header(file: BinaryIO, suffix: str, settings: InputSettings, chunks: riff.Chunks) -> Header:
    """Adds what metadata it finds to `chunks`."""
    head = file.read(HEAD_BYTES)
    file.seek(0)
    if not head:
        raise UnreadableError("it is empty")
    if suffix in _ADVICE:
        raise UnreadableError(_ADVICE[suffix])
    if head.startswith(riff.MAGIC):
        return wav.read_header(file, chunks) or sndfile.read_header(file, chunks)
    if head.startswith(_NPY_MAGIC):
        return research.read_npy_header(file)
    if head.startswith(flac.MAGIC) or (suffix == ".flac" and head.startswith(mp3.TAG)):
        return flac.read_header(file, chunks)
    if head.startswith(sndfile.MAGIC):
        return sndfile.read_header(file, chunks)
    if container := ffmpeg.container_of(head):
        joined.check(file)
        return ffmpeg.read_header(file.name, container)
    if settings.dtype and suffix not in suffixes.AUDIO:
        return research.read_raw_header(file, settings.dtype, settings.input_channels or 1)
    if order := research.sio_byte_order(head):
        return research.read_sio_header(file, order)
    if miniseed.is_record(head):
        return miniseed.read_header(file.name)
    if suffix == ".mp3":
        return sndfile.read_header(file, chunks) if mp3.states_length(file) else ffmpeg.read_header(file.name, "mp3")
    if suffix in ffmpeg.UNMARKED:
        return ffmpeg.read_header(file.name, ffmpeg.UNMARKED[suffix])
    if suffix in suffixes.AUDIO:
        raise UnreadableError(f"it does not begin as a {suffix} file does, so it is damaged or wrongly named")
    raise UnreadableError(f"its format is unknown. {_UNKNOWN}")


def _with_own_times(header: Header, chunks: riff.Chunks) -> Header:
    if b"harp" in chunks:
        return harp.with_blocks(header, chunks[b"harp"], chunks.get(b"fmt ", b""))
    clock = (
        guano.read_clock(chunks.get(b"guan", b""))
        or audiomoth.read_clock(chunks.get(b"LIST", b""))
        or broadcast.read_clock(chunks.get(b"bext", b""), header)
    )
    return replace(header, clock=clock) if clock else header


def true_rate(stated: float | None, given: float | None) -> float:
    """A header holds a whole number, so --rate may refine it. A larger difference is a mistake."""
    if stated is None:
        if given is None:
            raise UnreadableError("its format holds no sample rate. Give it with --rate")
        return given
    if not 1 <= stated <= MAX_RATE_HZ:
        raise UnreadableError(f"its header is damaged: it states a rate of {stated:g} Hz")
    if given and abs(given - stated) > max(1, stated / 100):
        raise UnreadableError(f"it was recorded at {stated:g} Hz, not {given:g} Hz. Leave out --rate")
    return float(given or stated)
