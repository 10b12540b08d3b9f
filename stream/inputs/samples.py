"""Samples of a fixed size, from a file, a pipe or a socket."""

import io
from functools import cache

import numpy as np
import soundfile

from hydrotone.algorithms.arrays import RealArray

RAW_TYPES = {"int16": "<i2", "int24": "<i3", "int32": "<i4", "float32": "<f4", "float64": "<f8"}
MU_LAW, A_LAW = "|m1", "|a1"


def sample_bytes(code: str) -> int:
    return int(code[2:])


def decode(data: bytes, code: str) -> RealArray:
    """Samples as float32 with a full scale of 1.

    `code` is a NumPy type string, in which integers may be 1 to 8 bytes wide, or MU_LAW or A_LAW.
    """
    if code in (MU_LAW, A_LAW):
        return _companded_values(code)[np.frombuffer(data, np.uint8)]
    order, kind, width = code[0], code[1], sample_bytes(code)
    count = len(data) // width
    if kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            return np.frombuffer(data, code, count).astype(np.float32)
    if width in (1, 2, 4, 8):
        whole = np.frombuffer(data, code, count)
    else:
        # Overlapping words read odd widths at NumPy's speed; the shift drops the neighbour's bytes.
        word = 4 if width == 3 else 8
        spare = bytes(word - width)
        padded = spare + data if order == "<" else data + spare
        whole = np.ndarray(count, f"{order}i{word}", padded, strides=(width,)) >> 8 * len(spare)
    samples = whole.astype(np.float32)
    samples *= 2.0 ** (1 - 8 * width)
    return samples - 1 if kind == "u" else samples


@cache
def _companded_values(code: str) -> RealArray:
    """What each of the 256 bytes stands for."""
    layout = {"format": "RAW", "subtype": "ULAW" if code == MU_LAW else "ALAW", "channels": 1, "samplerate": 1}
    return np.asarray(soundfile.read(io.BytesIO(bytes(range(256))), dtype="float32", **layout)[0])
