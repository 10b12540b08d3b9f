"""Files that were joined end to end, as `cat` does. Their decoders would drop the later ones, or play their headers."""

import os
from typing import BinaryIO

from hydrotone.stream.inputs.recordings.header import UnreadableError

CAUSE = "it is several files joined end to end, as by cat. Give them as separate files"

_MOST_CHUNKS = 1000


def check(file: BinaryIO) -> None:
    """Raises `UnreadableError` if another file begins where this W64, AIFF, AU, CAF, M4A or WAV says that it ends."""
    file.seek(0)
    if _is_joined(file, file.read(24)):
        raise UnreadableError(CAUSE)


def _is_joined(file: BinaryIO, head: bytes) -> bool:
    if head.startswith(b"caff"):
        return _has_second_caf(file)
    if head[4:8] == b"ftyp":
        return _has_second_mp4(file)
    if not (end := _stated_end(head)) or end >= file.seek(0, os.SEEK_END):
        return False
    file.seek(end)
    return head[:4] in file.read(5)  # perhaps after a byte of padding


def _stated_end(head: bytes) -> int | None:
    match head[:4]:
        case b"riff":
            return int.from_bytes(head[16:24], "little")
        case b"RIFF":
            return 8 + int.from_bytes(head[4:8], "little")
        case b"FORM":
            return 8 + int.from_bytes(head[4:8])
        case b".snd":
            return int.from_bytes(head[4:8]) + int.from_bytes(head[8:12])
    return None


def _has_second_caf(file: BinaryIO) -> bool:
    position, length = 8, file.seek(0, os.SEEK_END)
    for _ in range(_MOST_CHUNKS):
        file.seek(min(position, length))
        head = file.read(12)
        if b"caff" in head[:5]:
            return True
        if len(head) < 12:
            break
        position += 12 + int.from_bytes(head[4:])
    return False


def _has_second_mp4(file: BinaryIO) -> bool:
    position, length = 0, file.seek(0, os.SEEK_END)
    for _ in range(_MOST_CHUNKS):
        file.seek(min(position, length))
        head = file.read(16)
        if position and head[4:8] == b"ftyp":
            return True
        size = int.from_bytes(head[:4])
        if not (size := int.from_bytes(head[8:]) if size == 1 else size):  # 1 marks a long size, and 0 the last box
            break
        position += size
    return False
