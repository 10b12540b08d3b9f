"""WAV, RIFX and RF64 files.

libsndfile believes the stated data size, so it silently loses audio after a power cut and past 4 GiB. Here the
size is checked against the file.
"""

import os
from typing import BinaryIO

from hydrotone.stream.inputs.recordings.header import Header, UnreadableError, miscount
from hydrotone.stream.inputs.recordings.readers import riff
from hydrotone.stream.inputs.recordings.readers.pcm import Pcm
from hydrotone.stream.inputs.samples import sample_bytes

_WELL_KNOWN = (b"LIST", b"JUNK", b"iXML", b"bext", b"guan", b"id3 ", *riff.TAGS, *riff.MAGIC)


def read_header(file: BinaryIO, chunks: riff.Chunks) -> Header | None:
    """None for a compressed encoding, such as ADPCM. Adds the metadata to `chunks`."""
    try:
        wave = riff.read_head(file, chunks)
    except UnreadableError:  # a few writers put the format after the samples
        file.seek(0)
        if size := riff.read_chunks(file, order := riff.read_order(file), chunks):
            _seek_past(file, file.tell(), size)
            riff.read_chunks(file, order, chunks)
        file.seek(0)
        wave = riff.read_head(file, chunks)
    if wave.code is None:
        return None
    offset = file.tell()
    size = _true_size(file, offset, wave)
    _seek_past(file, offset, size)
    riff.read_chunks(file, wave.order, chunks)
    frame_bytes = wave.channels * sample_bytes(wave.code)
    warning = miscount(wave.stated_bytes // frame_bytes, size // frame_bytes)
    if is_joined := riff.ANOTHER_FILE in chunks:
        warning = "only the first of the WAV files that are joined in it is read: pipe it in for the rest"
    return Header(wave.rate, wave.channels, size // frame_bytes, Pcm(offset, wave.code), warning, is_joined)


def _true_size(file: BinaryIO, offset: int, wave: riff.Wave) -> int:
    """The stated size, unwrapped, if only metadata follows it. Otherwise the audio runs to the end of the file."""
    length = file.seek(0, os.SEEK_END)
    for size in range(wave.stated_bytes, length - offset, 1 << 32):
        if _is_metadata(file, _seek_past(file, offset, size), length, wave.order):
            return size
    return length - offset


def _is_metadata(file: BinaryIO, position: int, length: int, order: str) -> bool:
    """Whether a well-known chunk or tag starts here, or else a chain of chunks that ends with the file."""
    for _ in range(riff.MAX_CHUNKS):
        file.seek(position)
        head = file.read(8)
        if head.startswith(_WELL_KNOWN):
            return True
        if len(head) < 8 or not riff.is_chunk_name(head[:4]):
            break
        size = riff.chunk_head(head, order)[1]
        position += 8 + size + size % 2
    return -1 <= length - position < 8


def _seek_past(file: BinaryIO, offset: int, size: int) -> int:
    file.seek(offset + size)
    return file.seek(offset + size + riff.pad_bytes(size, file.read(1)))
