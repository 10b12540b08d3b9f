"""WAV, RIFX and RF64 headers.

libsndfile believes the stated data size, so it silently loses audio after a power cut and past 4 GiB. Here the
size is checked against the file.
"""

import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

from hydrotone.stream.recordings.header import Header, UnreadableError
from hydrotone.stream.recordings.pcm import Pcm

MAGIC = (b"RIFF", b"RIFX", b"RF64", b"BW64")
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_UNKNOWN_SIZE = 0xFFFFFFFF
_MAX_CHUNKS = 1000
_MAX_METADATA_BYTES = 1 << 16


def read_header(file: BinaryIO) -> Header | None:
    """None for a compressed encoding, such as mu-law."""
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    order = ">" if file.read(4) == b"RIFX" else "<"
    metadata: dict[bytes, bytes] = {}
    offset = size = stated = None
    position = 12
    for _ in range(_MAX_CHUNKS):
        name, chunk_size = _chunk_at(file, position, order)
        if not name:
            break
        position += 8
        if name == b"data" and offset is None:
            offset, stated = position, chunk_size
            if stated == _UNKNOWN_SIZE:
                stated = int.from_bytes(metadata.get(b"ds64", b"")[8:16], "little")
            size = chunk_size = _true_size(file, offset, stated, length, order)
        elif name in (b"fmt ", b"ds64", b"LIST"):
            body = file.read(min(chunk_size, _MAX_METADATA_BYTES))
            if name != b"LIST" or b"ICMT" in body:
                metadata[name] = body
        position = _next_chunk(file, position + chunk_size, chunk_size)
    if offset is None or size is None or len(metadata.get(b"fmt ", b"")) < 16:
        raise UnreadableError("its WAV header is cut short or damaged, and leads to no audio")

    rate, channels, code = _read_format(metadata[b"fmt "], order)
    if code is None:
        return None
    frame_bytes = channels * int(code[2:])
    warning = ""
    if stated and stated // frame_bytes != size // frame_bytes:
        warning = f"its header states {stated // frame_bytes} samples, but {size // frame_bytes} are there and are read"
    comment = metadata.get(b"LIST", b"").partition(b"ICMT")[2][4:].partition(b"\0")[0].decode("latin-1")
    return Header(rate, channels, size // frame_bytes, Pcm(offset, code), comment, warning)


def _read_format(body: bytes, order: str) -> tuple[int, int, str | None]:
    """The rate, the channels, and the type of a sample."""
    encoding, channels, rate, byte_rate, frame_bytes, bits = struct.unpack_from(f"{order}HHIIHH", body)
    if encoding == _EXTENSIBLE and len(body) >= 28:
        encoding = struct.unpack_from(f"{order}I", body, 24)[0]
    if encoding not in (_INTEGER, _FLOAT):
        return rate, channels, None
    width = -(-bits // 8)
    if channels and frame_bytes % channels == 0 and frame_bytes > width * channels and byte_rate == rate * frame_bytes:
        width = frame_bytes // channels  # samples padded to a wider word
    if not channels or width not in ((4, 8) if encoding == _FLOAT else range(1, 9)):
        raise UnreadableError(f"its WAV header is damaged: it states {channels} channels of {bits} bits")
    kind = "f" if encoding == _FLOAT else "u" if width == 1 else "i"
    return rate, channels, f"{order}{kind}{width}"


def _true_size(file: BinaryIO, offset: int, stated: int, length: int, order: str) -> int:
    """The stated size, unwrapped, if only metadata follows it. Otherwise the audio runs to the end of the file."""
    for size in range(stated, length - offset + 1, 1 << 32):
        if _is_metadata(file, _next_chunk(file, offset + size, size), length, order):
            return size
    return length - offset


def _is_metadata(file: BinaryIO, position: int, length: int, order: str) -> bool:
    for name, size in _chunks(file, position, order):
        if name in (b"LIST", b"JUNK", b"iXML", b"bext", b"guan", b"id3 ") or name[:3] in (b"ID3", b"TAG"):
            return True
        if not re.fullmatch(rb"[\w ]{4}", name):
            return False
        position += 8 + size + size % 2
    return abs(length - position) <= 1


def _chunks(file: BinaryIO, position: int, order: str) -> Iterator[tuple[bytes, int]]:
    for _ in range(_MAX_CHUNKS):
        name, size = _chunk_at(file, position, order)
        if not name:
            return
        yield name, size
        position += 8 + size + size % 2


def _chunk_at(file: BinaryIO, position: int, order: str) -> tuple[bytes, int]:
    """A chunk's name and size; no name at the end of the file."""
    file.seek(position)
    head = file.read(8)
    return (head[:4], struct.unpack(f"{order}I", head[4:])[0]) if len(head) == 8 else (b"", 0)


def _next_chunk(file: BinaryIO, end: int, size: int) -> int:
    """A zero byte should follow a chunk of odd size, but some recorders leave it out."""
    file.seek(end)
    return end + (size % 2 and not file.read(1).isalpha())
