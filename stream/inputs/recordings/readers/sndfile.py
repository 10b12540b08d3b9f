"""The formats that libsndfile decodes: W64, AIFF, AU, CAF, Ogg, compressed WAV, and sound FLAC and MP3."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import soundfile

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core import system
from hydrotone.stream.inputs.recordings.header import Header, Request, UnreadableError, miscount
from hydrotone.stream.inputs.recordings.readers import joined
from hydrotone.stream.inputs.recordings.readers.pcm import Pcm
from hydrotone.stream.inputs.recordings.readers.riff import TAGS, Chunks
from hydrotone.stream.inputs.samples import A_LAW, MU_LAW, sample_bytes

MAGIC = (b"riff", b"FORM", b"OggS", b"caff", b".snd")
_UNKNOWN_LENGTH = 1 << 62
_SEARCHED_BYTES = 1 << 16  # a header, or an Ogg page, is shorter
_MP3_LEAD_IN = 64 * 576  # samples. A frame draws on 511 bytes before it, which at 8 kbit/s are many frames
_BIG_ENDIAN = {"PCM_S8": ">i1", "PCM_16": ">i2", "PCM_24": ">i3", "PCM_32": ">i4", "FLOAT": ">f4", "DOUBLE": ">f8"}
_BIG_ENDIAN |= {"ULAW": MU_LAW, "ALAW": A_LAW}


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after every read of a seekable file, which corrupts MP3 and fails in an unfinished FLAC."""

    def seekable(self) -> bool:
        return False


@contextmanager
def _opened(path: Path | str) -> Iterator[_Sequential]:
    # By name: through a file object, a damaged header makes soundfile's callbacks print tracebacks.
    try:
        with _Sequential(system.name_for_soundfile(path)) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        raise UnreadableError(f"it cannot be decoded ({error.error_string.rstrip('.')})") from None


@dataclass(frozen=True, slots=True)
class Sndfile:
    def read(self, request: Request) -> Iterator[RealArray]:
        with _opened(request.path) as sound:
            position = max(0, request.first - _MP3_LEAD_IN * sound.subtype.startswith("MPEG"))
            if _seeks(sound, position):
                yield from _pieces_after(sound, position, request)
                return
        with _opened(request.path) as sound:  # anew, as a seek that fails leaves the decoder unusable
            yield from _pieces_after(sound, 0, request)


def _pieces_after(sound: _Sequential, position: int, request: Request) -> Iterator[RealArray]:
    """Decodes from `position`, where it stands, up to the request."""
    for _ in _pieces(sound, request._replace(first=position, stop=request.first)):
        pass
    yield from _pieces(sound, request)


def _seeks(sound: _Sequential, position: int) -> bool:
    try:
        return not position or sound.seek(position) == position
    except soundfile.LibsndfileError:
        return False


def _pieces(sound: _Sequential, request: Request) -> Iterator[RealArray]:
    for first, stop in request.spans():
        samples = sound.read(stop - first, "float32", always_2d=True)
        yield samples
        if len(samples) < stop - first:
            return


def read_header(file: BinaryIO, chunks: Chunks) -> Header:
    joined.check(file)
    with _opened(file.name) as sound:
        chunks.setdefault(b"LIST", sound.comment.encode())
        rate, channels, samples = sound.samplerate, sound.channels, sound.frames
        if sound.format in ("AIFF", "AU", "CAF") and (pcm := _find_pcm(file, sound)):
            present = _true_samples(file, pcm.offset, channels * sample_bytes(pcm.code), samples)
            return Header(rate, channels, present, pcm, miscount(samples, present))
        if samples >= _UNKNOWN_LENGTH:
            samples = sum(map(len, _pieces_up_to_damage(sound)))
        if not samples and file.seek(0, os.SEEK_END) > _SEARCHED_BYTES:
            raise UnreadableError("its header was never finished, and states no samples. Read it as raw samples")
        if sound.format == "OGG" and _is_chained(file):
            warning = "only the first of the streams that are chained in it is read: convert it to WAV for the rest"
            return Header(rate, channels, samples, Sndfile(), warning, partial=True)
        return Header(rate, channels, samples, Sndfile())


def _pieces_up_to_damage(sound: _Sequential) -> Iterator[RealArray]:
    try:
        while len(samples := sound.read(4096, "float32")):
            yield samples
    except soundfile.LibsndfileError:
        return  # the last frame is incomplete


def _find_pcm(file: BinaryIO, sound: _Sequential) -> Pcm | None:
    """libsndfile stops at the stated length, and does not tell where the samples begin."""
    file.seek(0)
    head = file.read(_SEARCHED_BYTES)
    if sound.format == "AU":
        offset = int.from_bytes(head[4:8])
    elif (chunk := head.find(b"SSND" if sound.format == "AIFF" else b"data\0")) < 0:
        return None
    else:
        offset = chunk + 16 + (int.from_bytes(head[chunk + 8 : chunk + 12]) if sound.format == "AIFF" else 0)
    code = _BIG_ENDIAN.get(sound.subtype)
    return Pcm(offset, code.replace(">", "<") if sound.endian == "LITTLE" else code) if code else None


def _true_samples(file: BinaryIO, offset: int, frame_bytes: int, stated: int) -> int:
    """The stated count if a chunk or a tag follows it, and else all up to the end of the file."""
    present = max(0, file.seek(0, os.SEEK_END) - offset) // frame_bytes
    end = offset + stated * frame_bytes
    file.seek(end)
    following = file.read(6).removeprefix(bytes(end % 2))
    is_metadata = following.startswith(TAGS) or re.match(rb"[A-Za-z() ]{4}\0|$", following)
    return min(stated, present) if is_metadata else present


def _is_chained(file: BinaryIO) -> bool:
    """Whether the last page of an Ogg file belongs to another stream than the first."""
    file.seek(14)
    serial = file.read(4)
    file.seek(max(0, file.seek(0, os.SEEK_END) - _SEARCHED_BYTES))
    _, found, last = file.read().rpartition(b"OggS\0")
    return bool(found) and len(last) >= 13 and last[9:13] != serial
