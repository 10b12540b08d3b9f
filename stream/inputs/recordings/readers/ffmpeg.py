"""The formats that FFmpeg decodes, through PyAV: MPEG-TS, M4A, AAC, WavPack, and MP3 and FLAC of unknown length.

Neither a stated length nor a seek is trusted. Packets are counted, which is ten times as fast as decoding them.
"""

import mmap
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.inputs.recordings.header import (
    STAMP_JITTER_S,
    Header,
    Request,
    Run,
    UnreadableError,
    lay_out,
    miscount,
)
from hydrotone.stream.inputs.samples import decode

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream, Packet

WAVPACK_MAGIC = b"wvpk"
UNMARKED = {".ts": "mpegts", ".mts": "mpegts", ".m2ts": "mpegts", ".aac": "aac"}  # by suffix: they have no magic
_FIXED_FRAMES = ("aac", "aac_latm", "mp3", "mp2", "mp1", "ac3", "eac3")  # time stamps jitter, but not their lengths
_LOSSLESS = ("flac", "alac", "wavpack", "pcm_")
_LEAD_IN_PACKETS = 16  # an MP3 frame draws on up to ten before it
_PROBED_PACKETS = 64


class Counted(NamedTuple):
    packet: "Packet[Any]"
    first: int  # its place among the file's samples; negative while the encoder was priming
    samples: int


def container_of(head: bytes) -> str | None:
    """FFmpeg's name for the format. It is never left to guess: a playlist would make it open other files or hosts."""
    return "wv" if head.startswith(WAVPACK_MAGIC) else "mov" if head[4:8] == b"ftyp" else None


@contextmanager
def _opened(path: Path | str, container: str) -> Iterator["AudioStream"]:
    import av

    # PyAV 18 fails on a tag that is not UTF-8 unless it is told otherwise. Later ones do not, and refuse the option.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
    try:
        with Path(path).open("rb") as file, av.open(file, "r", container, **lenient) as media:
            if not media.streams.audio or not media.streams.audio[0].codec_context:
                raise UnreadableError("it holds no audio that can be decoded")
            stream = media.streams.audio[0]
            name = stream.codec_context.codec.canonical_name
            if name not in _FIXED_FRAMES and not name.startswith(_LOSSLESS):
                raise UnreadableError(f"its audio is coded as {name}. Convert it to WAV")
            # Each packet is to give all its samples, or none if its checksum is wrong.
            checks = {} if name in _FIXED_FRAMES else {"err_detect": "crccheck+explode"}
            stream.codec_context.options = {"flags2": "+skip_manual", **checks}
            yield stream
    except av.FFmpegError as error:
        raise UnreadableError(f"it cannot be decoded ({error.strerror})") from None


def read_header(path: str, container: str) -> Header:
    with _opened(path, container) as stream:
        packets = _packets(stream)
        probed, frame = _first_frame(stream, packets)
        is_fixed = stream.codec_context.codec.canonical_name in _FIXED_FRAMES
        decoder = Ffmpeg(container, frame.samples if is_fixed else 0)
        rate, tick_s = frame.sample_rate, float(stream.time_base or 0)
        counted = decoder.count(chain(probed, packets), rate * tick_s)
        channels = len(frame.layout.channels)
        if container == "mpegts":
            origin = probed[0].pts or 0
            runs = _stamped_runs(counted, origin, rate, tick_s)
            return Header(
                rate, channels, sum(run.samples for run in runs), decoder, runs=runs, stream_s=origin * tick_s
            )
        [last] = deque(counted, 1)
        padding = last.samples - round((last.packet.duration or 0) * rate * tick_s) if container == "mov" else 0
        header = Header(rate, channels, last.first + last.samples - max(padding, 0), decoder)
        return _with_wavpack_damage(header, path, last.packet, stream.duration) if container == "wv" else header


def _stamped_runs(counted: Iterator[Counted], origin: int, rate: int, tick_s: float) -> tuple[Run, ...]:
    """A broadcast goes on while packets are lost, and their time stamps show it."""
    parts = (
        Run(round(((each.packet.pts or 0) - origin) * rate * tick_s), each.first, each.samples) for each in counted
    )
    return lay_out(parts, rate, STAMP_JITTER_S)


def _with_wavpack_damage(header: Header, path: str, last: "Packet[Any]", stated: int | None) -> Header:
    """FFmpeg takes a damaged block for the file's end. A block that the end cuts short is no loss."""
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data.find(WAVPACK_MAGIC, (last.pos or 0) + last.size + 1) < 0:
            return replace(header, warning=miscount(stated, header.samples)) if stated else header
    seconds = header.samples / (header.rate or 1)
    warning = f"only its first {seconds:.1f} s are read, as its WavPack blocks break off there"
    return replace(header, warning=warning, partial=True)


def _packets(stream: "AudioStream") -> Iterator["Packet[Any]"]:
    import av

    try:
        yield from (packet for packet in stream.container.demux(stream) if packet.size)  # type: ignore[attr-defined]
    except (av.InvalidDataError, av.EOFError):
        return  # the file was cut within a packet


def _decoded(stream: "AudioStream", packet: "Packet[Any]") -> list["AudioFrame"]:
    """Nothing for a damaged packet."""
    import av

    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return []


def _first_frame(stream: "AudioStream", packets: Iterator["Packet[Any]"]) -> tuple[list["Packet[Any]"], "AudioFrame"]:
    """With the packets that it took. Only a decoded frame has the true rate: HE-AAC states half of it."""
    probed: list[Packet[Any]] = []
    while len(probed) < _PROBED_PACKETS and (packet := next(packets, None)):
        probed.append(packet)
        if frames := _decoded(stream, packet):
            return probed, frames[0]
    raise UnreadableError("it cannot be decoded, as it begins with no sound frame")


@dataclass(frozen=True, slots=True)
class Ffmpeg:
    container: str
    frame_samples: int = 0  # of each packet; 0 where each states its own

    def count(self, packets: Iterator["Packet[Any]"], samples_a_tick: float) -> Iterator[Counted]:
        first = None
        for packet in packets:
            if first is None:
                first = min(0, round((packet.pts or 0) * samples_a_tick)) if self.container == "mov" else 0
            samples = self.frame_samples or round((packet.duration or 0) * samples_a_tick)
            yield Counted(packet, first, samples)
            first += samples

    def read(self, request: Request) -> Iterator[RealArray]:
        with _opened(request.path, self.container) as stream:
            samples_a_tick = float(stream.time_base or 0) * stream.codec_context.sample_rate
            lead_in, reached = _LEAD_IN_PACKETS * self.frame_samples, request.first
            for packet, first, samples in self.count(_packets(stream), samples_a_tick):
                if first >= request.stop:
                    yield from _silence(request._replace(first=reached))
                    return
                if first + samples <= request.first - lead_in:
                    continue
                frames = _decoded(stream, packet)
                low, high = max(reached - first, 0), min(request.stop - first, samples)
                if low >= high or not frames:
                    continue
                yield from _silence(request._replace(first=reached, stop=first + low))
                audio = np.concatenate([_samples(frame) for frame in frames])
                if audio.shape[1] != request.channels or len(audio) < high:
                    raise UnreadableError("its channels or its frames change")
                yield audio[low:high]
                reached = first + high


def _silence(damaged: Request) -> Iterator[RealArray]:
    for first, stop in damaged.spans():
        damaged.report.skip_part(damaged.path.name, "silence stands in for frames that are damaged")
        yield np.zeros((stop - first, damaged.channels), np.float32)


def _samples(frame: "AudioFrame") -> RealArray:
    """Samples by channels."""
    values = frame.to_ndarray()
    interleaved = values.T if frame.format.is_planar else values
    return decode(interleaved.tobytes(), values.dtype.str).reshape(frame.samples, -1)
