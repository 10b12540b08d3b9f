"""Headers of the formats that state no rate: Scripps SIO, NumPy and raw samples."""

import os
import struct
from tokenize import TokenError
from typing import BinaryIO

from numpy.lib import format as npy

from hydrotone.stream.inputs.recordings.header import Header, UnreadableError, miscount
from hydrotone.stream.inputs.recordings.readers import joined
from hydrotone.stream.inputs.recordings.readers.pcm import Pcm
from hydrotone.stream.inputs.samples import RAW_TYPES, sample_bytes

_SIO_MARK = 32677


def sio_byte_order(head: bytes) -> str | None:
    """None if these first bytes are not those of an SIO file."""
    return next((order for order in "<>" if head[28:32] == struct.pack(f"{order}I", _SIO_MARK)), None)


def read_sio_header(file: BinaryIO, order: str) -> Header:
    _, _, record_bytes, channels, width, real, stated, _ = struct.unpack(f"{order}8I", file.read(32))
    if width not in (2, 4) or not channels or record_bytes < 32 or record_bytes % width:
        raise UnreadableError(f"its SIO header is damaged: it states {channels} channels of {width} bytes a sample")
    if width == 4 and not real:
        raise UnreadableError("its SIO header does not mark the samples as real. Convert them to real float32")
    run = record_bytes // width
    length = file.seek(0, os.SEEK_END)
    file.seek(min(length, record_bytes * (1 + channels * -(-stated // run))))
    if sio_byte_order(file.read(32)):
        raise UnreadableError(joined.CAUSE)
    data_bytes = max(0, length - record_bytes)
    # The last channel's last record need not be filled.
    turns, rest = divmod(data_bytes // width, run * channels)
    present = turns * run + max(0, rest - run * (channels - 1))
    pcm = Pcm(record_bytes, order + ("i2" if width == 2 else "f4"), run)
    samples = min(stated, present)
    return Header(None, channels, samples, pcm, warning=miscount(stated, samples))


def read_npy_header(file: BinaryIO) -> Header:
    try:
        read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, column_major, dtype = read(file)
    except (ValueError, SyntaxError, TokenError):
        raise UnreadableError("its .npy header is damaged") from None
    # 64-bit integers are NumPy's default type, and say nothing of the recorder's full scale.
    if len(shape) not in (1, 2) or not (dtype.kind == "f" or (dtype.kind in "iu" and dtype.itemsize <= 4)):
        raise UnreadableError(
            f"it holds {dtype} of shape {shape}. Save real samples by channels, as floats, int16 or int32"
        )
    rows, columns = (*shape, 1)[:2]
    stated, channels = max(rows, columns), min(rows, columns)
    warning = f"its shape {shape} is taken as channels by samples" if columns > rows > 1 else ""
    offset = file.tell()
    values = (file.seek(0, os.SEEK_END) - offset) // dtype.itemsize
    if values > rows * columns >= 0:
        file.seek(offset + rows * columns * dtype.itemsize)
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            raise UnreadableError(joined.CAUSE)
    if column_major == (columns > rows):
        run, present = 1, values // max(channels, 1)
    else:
        run, present = stated, max(0, values - stated * (channels - 1))
    samples = min(stated, present) if channels else 0
    return Header(None, channels, samples, Pcm(offset, dtype.str, run), warning=miscount(stated, samples) or warning)


def read_raw_header(file: BinaryIO, dtype: str, channels: int) -> Header:
    code = RAW_TYPES[dtype]
    samples, spare = divmod(file.seek(0, os.SEEK_END), channels * sample_bytes(code))
    warning = f"its size does not fit {channels} channels of {dtype}: check --input-channels and --dtype"
    return Header(None, channels, samples, Pcm(0, code), warning=warning if spare else "")
