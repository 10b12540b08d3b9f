"""AudioMoth files, as `main.c` of the recorder's basic firmware writes them."""

import mmap
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from hydrotone.stream.core.times import parse_date, parse_zone
from hydrotone.stream.inputs.recordings.header import Clock, Header, Run
from hydrotone.stream.inputs.recordings.readers.pcm import Pcm

_COMMENT = re.compile(rb"Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4}) \((UTC[-+:\d]*)\)")
_HEX_NAME = re.compile(r"[5-7][0-9A-F]{7}|0{8}")
_TRIGGERED_NAME = re.compile(r"(?:\d{6}|^[0-9A-F]{8})T(?![A-Za-z\d])")
_TRIGGERED_COMMENT = re.compile(rb"AudioMoth.*(?:Amplitude threshold|Frequency trigger)")
# A marker counts the blocks that it stands for in 32 samples of 1 or -1, lowest bit first. Zeros fill it up.
_BLOCK_SAMPLES, _ONE, _ZERO = 256, b"\x01\0", b"\xff\xff"
_COUNT = re.compile(b"(?:%b|%b){32}" % (_ONE, _ZERO))
_COUNT_BYTES = 64
_MARKER_END = _ZERO + bytes(2 * _BLOCK_SAMPLES - _COUNT_BYTES)
_BUFFER_BYTES = 1 << 15  # the first and the last are written even if nothing triggered, as zeros


def read_clock(comment: bytes) -> Clock | None:
    if not (found := _COMMENT.search(comment)):
        return None
    time, day, month, year, zone = (part.decode() for part in found.groups())
    try:
        return Clock(parse_date(f"{year}-{month}-{day}T{time}").replace(tzinfo=parse_zone(zone)))
    except ValueError:
        return None


def hexadecimal_starts(stems: list[str]) -> list[datetime] | None:
    """Early firmware names a file by its Unix time. Eight decimal digits alone are more likely a serial number."""
    if all(map(_HEX_NAME.fullmatch, stems)) and not all(stem.isdigit() and int(stem) for stem in stems):
        return [datetime.fromtimestamp(int(stem, 16), UTC) for stem in stems]
    return None


def with_skipped_stretches(header: Header, path: Path, file: BinaryIO, comment: bytes) -> Header:
    """A triggered recording has a marker in place of each quiet stretch."""
    pcm = header.decoder
    is_triggered = _TRIGGERED_NAME.search(path.name) or _TRIGGERED_COMMENT.search(comment)
    if not is_triggered or not isinstance(pcm, Pcm) or (pcm.code, header.channels) != ("<i2", 1):
        return header
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        runs = [_without_blanks(run, data, pcm.offset) for run in _runs(data, pcm.offset, header.samples)]
    return replace(header, runs=tuple(run for run in runs if run.samples))


def _runs(data: mmap.mmap, offset: int, samples: int) -> Iterator[Run]:
    index = first = 0
    position, end = offset, offset + 2 * samples
    while (found := data.find(_MARKER_END, position, end)) >= 0:
        position, start = found + len(_MARKER_END), found + len(_ZERO) - _COUNT_BYTES
        if start < offset + 2 * first or (start - offset) % 2 or not _COUNT.match(data[start : start + _COUNT_BYTES]):
            continue
        blocks = sum((data[start + 2 * bit] == _ONE[0]) << bit for bit in range(32))
        marker = (start - offset) // 2
        yield Run(index, first, marker - first)
        index, first = index + marker - first + max(blocks, 1) * _BLOCK_SAMPLES, marker + _BLOCK_SAMPLES
    yield Run(index, first, samples - first)


def _without_blanks(run: Run, data: mmap.mmap, offset: int) -> Run:
    start, end = offset + 2 * run.first, offset + 2 * (run.first + run.samples)
    head, tail = data[start : min(start + _BUFFER_BYTES, end)], data[max(end - _BUFFER_BYTES, start) : end]
    blanks = ((len(head) - len(head.lstrip(b"\0"))) // 2, (len(tail) - len(tail.rstrip(b"\0"))) // 2)
    lead, trail = (count if count >= _BLOCK_SAMPLES // 2 else 0 for count in blanks)  # real audio has zeros too
    return Run(run.index + lead, run.first + lead, max(run.samples - lead - trail, 0))
