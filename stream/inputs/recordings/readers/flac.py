"""The true length of a FLAC file (RFC 9639).

Recorders state twice the length, or none, and a segment may state that of the whole run. Each frame is numbered, so
the first and the last give the truth without decoding.
"""

import io
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.inputs.recordings.header import Header, Request, UnreadableError, miscount
from hydrotone.stream.inputs.recordings.readers import ffmpeg, joined, mp3, riff
from hydrotone.stream.inputs.recordings.readers.sndfile import Sndfile

if TYPE_CHECKING:
    from av import Packet

MAGIC = b"fLaC"
_STREAM_INFO, _APPLICATION, _COMMENTS = 0, 2, 4
_OPENING = re.compile(rb"fLaC[\0\x80]\0\0\x22")  # with the head of the description, which always comes first
_FRAME_HEAD_BYTES = 16
_LONGEST_FRAME_BYTES = 65535 * 8 * 4 + 64


class _Span(NamedTuple):
    """Samples, as the frames number them."""

    first: int
    stop: int

    @property
    def samples(self) -> int:
        return self.stop - self.first


class _Description(NamedTuple):
    """What the file states of itself. 0 is unknown."""

    rate: int
    channels: int
    samples: int
    block: int  # the most samples in a frame
    frame_bytes: int  # of the largest

    @classmethod
    def unpack(cls, body: bytes) -> "_Description":
        packed = int.from_bytes(body[10:18])
        rate, channels, samples = packed >> 44, (packed >> 41 & 7) + 1, packed & (1 << 36) - 1
        return cls(rate, channels, samples, int.from_bytes(body[2:4]), int.from_bytes(body[7:10]))


@dataclass(frozen=True, slots=True)
class Flac:
    """libsndfile is the faster. FFmpeg takes over where it cannot go on."""

    frames: "_Numbered"
    samples: int
    is_as_stated: bool  # libsndfile would stop at a length that is too short, and cannot seek with any wrong one

    def read(self, request: Request) -> Iterator[RealArray]:
        reached = request.first
        for piece in self._pieces(request):
            reached += len(piece)
            # Only a search of the whole file is sure, which costs little now that the file has been read.
            if reached == self.samples and _is_joined(request.path):
                request.report.skip_part(request.path.name, f"only a part is read, as {joined.CAUSE}")
            yield piece

    def _pieces(self, request: Request) -> Iterator[RealArray]:
        reached = request.first
        with suppress(UnreadableError):
            for piece in Sndfile().read(request) if self.is_as_stated else ():
                reached += len(piece)
                yield piece
        if reached < request.stop:
            yield from self.frames.read(request._replace(first=reached))


@dataclass(frozen=True, slots=True)
class _Numbered(ffmpeg.Ffmpeg):
    """Frames are placed by their numbers, so that the loss of some does not move the rest."""

    block: int = 0
    origin: int = 0  # of the first frame, in the run that the file was cut from

    def count(self, packets: Iterator["Packet[Any]"], samples_a_tick: float) -> Iterator[ffmpeg.Counted]:
        for packet in packets:
            if frame := _frame(bytes(packet)[:_FRAME_HEAD_BYTES], self.block):
                yield ffmpeg.Counted(packet, frame.first - self.origin, frame.samples)


def read_header(file: BinaryIO, chunks: riff.Chunks) -> Header:
    stated = _Description.unpack(_read_metadata(file, chunks))
    offset = file.tell()
    span = _numbered_span(file, stated)
    # More bytes than its frames can fill are reason enough to search the file before it is read.
    most_bytes = (span.samples // max(stated.block, 1) + 1) * stated.frame_bytes if span else 0
    is_overfull = stated.frame_bytes and file.seek(0, os.SEEK_END) - offset > most_bytes
    if (is_overfull or not span) and _is_joined(Path(file.name)):
        raise UnreadableError(joined.CAUSE)
    if span:
        is_as_stated = span == (0, stated.samples)
        decoder = Flac(_Numbered("flac", 0, stated.block, span.first), span.samples, is_as_stated)
        header = Header(stated.rate, stated.channels, span.samples, decoder)
    else:
        header = ffmpeg.read_header(file.name, "flac")
    return replace(header, warning=miscount(stated.samples, header.samples)) if stated.samples else header


def _numbered_span(file: BinaryIO, stated: _Description) -> _Span | None:
    """From the frame at which the file stands to the last. None if either cannot be found."""
    offset, head = file.tell(), file.read(_FRAME_HEAD_BYTES)
    if not (first := _frame(head, stated.block)):
        return None
    # Twice the stated size of a frame nearly always holds the last two.
    for size in (2 * stated.frame_bytes + 256, 2 * stated.block * stated.channels * 4 + 256, 2 * _LONGEST_FRAME_BYTES):
        start = file.seek(max(offset, file.seek(0, os.SEEK_END) - size))
        stop = _last_stop(file.read(), head, stated.block, first if start == offset else None)
        if stop and stop > first.first:
            return _Span(first.first, stop)
    return None


def _is_joined(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return bool(_OPENING.search(data, mp3.skip_tag(file) + 1))


def _read_metadata(file: BinaryIO, chunks: riff.Chunks) -> bytes:
    """Returns the stream's description, and stops at the first frame."""
    mp3.skip_tag(file)
    info, foreign, is_last = b"", b"", file.read(4) != MAGIC
    while not is_last and len(head := file.read(4)) == 4:
        is_last, kind, size = head[0] > 127, head[0] & 127, int.from_bytes(head[1:])
        if kind == _STREAM_INFO:
            if size != 34:
                break
            info = file.read(size)
        elif kind == _COMMENTS:
            chunks[b"LIST"] = file.read(size)
        elif kind == _APPLICATION:
            body = file.read(size)
            foreign += body[4:] if body.startswith(b"riff") else b""
        else:
            file.seek(size, os.SEEK_CUR)
    if len(info) < 34:
        raise UnreadableError("it cannot be decoded, as its FLAC header is damaged")
    # `flac --keep-foreign-metadata` keeps a WAV's chunks, as in a HARP's .x.flac.
    if foreign:
        with suppress(UnreadableError):
            wave = riff.read_head(stream := io.BytesIO(foreign), chunks)
            riff.read_chunks(stream, wave.order, chunks)
    return info


def _last_stop(tail: bytes, head: bytes, block: int, first: _Span | None) -> int | None:
    """Where the last frame ends. Audio can look like a frame's head, but not like two that follow each other."""
    stops = set()
    last = first
    for match in re.finditer(re.escape(head[:2]), tail):
        if frame := _frame(tail[match.start() : match.start() + _FRAME_HEAD_BYTES], block):
            last = frame if frame.first in stops else last
            stops.add(frame.stop)
    return last and last.stop


def _frame(head: bytes, block: int) -> _Span | None:
    """None unless `head` begins with a frame's header. `block` is the samples in each frame, where that is fixed."""
    if len(head) < 6 or head[:2] not in (b"\xff\xf8", b"\xff\xf9") or head[2] < 16:
        return None
    # The number is coded as UTF-8 is, but with up to 36 bits.
    ones = 8 - (head[4] ^ 255).bit_length()
    end, number = 4 + max(ones, 1), head[4] & 127 >> ones
    for byte in head[5:end]:
        number = number << 6 | byte & 63
    size_code, rate_code = divmod(head[2], 16)
    if size_code in (6, 7):
        samples = int.from_bytes(head[end : end + size_code - 5]) + 1
        end += size_code - 5
    else:
        samples = 192 if size_code == 1 else (144 if size_code < 6 else 1) << size_code
    end += {12: 1, 13: 2, 14: 2}.get(rate_code, 0)
    if len(head) <= end or _crc8(head[: end + 1]):
        return None
    first = number if head[1] & 1 else number * block
    return _Span(first, first + samples)


def _crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ (0x107 if crc & 128 else 0)
    return crc
