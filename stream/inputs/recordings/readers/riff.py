"""The chunks of WAV, RIFX and RF64, for files and pipes alike."""

import os
import re
import struct
from dataclasses import dataclass
from typing import Protocol

from hydrotone.stream.inputs.recordings.header import UnreadableError
from hydrotone.stream.inputs.samples import A_LAW, MU_LAW

Chunks = dict[bytes, bytes]  # their bodies, by name

MAGIC = (b"RIFF", b"RIFX", b"RF64", b"BW64")
TAGS = (b"ID3", b"TAG")  # not chunks, but taggers append them all the same
ANOTHER_FILE = b"RIFF"  # among the chunks, where files were joined end to end
MAX_CHUNKS = 1000
MAX_METADATA_BYTES = 16 << 20  # of one chunk; a cover picture fits
_KEPT = (b"fmt ", b"ds64", b"LIST", b"bext", b"guan", b"harp")
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_COMPANDED = {6: A_LAW, 7: MU_LAW}
_UNKNOWN_SIZE = 0xFFFFFFFF


class Readable(Protocol):
    def read(self, count: int, /) -> bytes: ...

    def seek(self, ahead: int, whence: int, /) -> object:
        """Only forward, from where it stands."""


@dataclass(frozen=True, slots=True)
class Wave:
    """What stands before the samples."""

    order: str  # of the bytes: < or >
    rate: int
    channels: int
    code: str | None  # the type of a sample; None for a compressed encoding, such as ADPCM
    stated_bytes: int  # of the samples


def is_wave(head: bytes) -> bool:
    return head.startswith(MAGIC) and head[8:12] == b"WAVE"


def read_order(stream: Readable) -> str:
    """Read from the first byte up to the first chunk."""
    return ">" if stream.read(12).startswith(b"RIFX") else "<"


def read_head(stream: Readable, chunks: Chunks) -> Wave:
    """Read from the first byte up to the samples, and add the useful chunks to `chunks`."""
    order = read_order(stream)
    stated = read_chunks(stream, order, chunks)
    if stated is None or len(chunks.get(b"fmt ", b"")) < 16:
        raise UnreadableError("its WAV header is cut short or damaged, and leads to no audio")
    if stated == _UNKNOWN_SIZE:
        stated = int.from_bytes(chunks.get(b"ds64", b"")[8:16], "little")
    return Wave(order, *_read_format(chunks[b"fmt "], order), stated)


def read_chunks(stream: Readable, order: str, chunks: Chunks) -> int | None:
    """Add the useful ones to `chunks`, up to the samples or the end. Returns the stated size of the samples."""
    size = 0
    for _ in range(MAX_CHUNKS):
        head = stream.read(8)
        if pad_bytes(size, head):
            head = head[1:] + stream.read(1)
        if len(head) < 8:
            break
        name, size = chunk_head(head, order)
        if name == b"data":
            return size
        if name in MAGIC:
            chunks[ANOTHER_FILE] = b""
        if name in _KEPT and size <= MAX_METADATA_BYTES:
            body = stream.read(size)
            if name != b"LIST" or b"ICMT" in body:
                chunks[name] = body
        else:
            stream.seek(size, os.SEEK_CUR)
    return None


def chunk_head(head: bytes, order: str) -> tuple[bytes, int]:
    """A chunk's name and size."""
    return head[:4], struct.unpack_from(f"{order}I", head, 4)[0]


def is_chunk_name(name: bytes) -> bool:
    return bool(re.fullmatch(rb"[\w ]{4}", name))


def pad_bytes(size: int, following: bytes) -> int:
    """A zero byte should follow a chunk of odd size, but some recorders leave it out."""
    return int(size % 2 and not following[:1].isalpha())


def _read_format(body: bytes, order: str) -> tuple[int, int, str | None]:
    """The rate, the channels, and the type of a sample."""
    encoding, channels, rate, byte_rate, frame_bytes, bits = struct.unpack_from(f"{order}HHIIHH", body)
    if encoding == _EXTENSIBLE and len(body) >= 28:
        encoding = struct.unpack_from(f"{order}I", body, 24)[0]
    if encoding in _COMPANDED and channels:
        return rate, channels, _COMPANDED[encoding]
    if encoding not in (_INTEGER, _FLOAT):
        return rate, channels, None
    width = -(-bits // 8)
    if channels and frame_bytes % channels == 0 and frame_bytes > width * channels and byte_rate == rate * frame_bytes:
        width = frame_bytes // channels  # samples padded to a wider word
    if not channels or width not in ((4, 8) if encoding == _FLOAT else range(1, 9)):
        raise UnreadableError(f"its WAV header is damaged: it states {channels} channels of {bits} bits")
    kind = "f" if encoding == _FLOAT else "u" if width == 1 else "i"
    return rate, channels, f"{order}{kind}{width}"
