"""Make recordings for tests, and read them back."""

import struct
from datetime import UTC, datetime, timedelta

import av
import numpy as np
import pymseed
import soundfile

from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.settings.loading import load_settings

RATE = 1000
NOON = datetime(2024, 6, 1, 12, tzinfo=UTC)


def noise(samples, channels=1, seed=0):
    """Values that every format from 16 bits up holds exactly."""
    return np.random.default_rng(seed).integers(-30000, 30000, (samples, channels)) / np.float32(32768)


def write(path, samples, rate=RATE, comment=None, subtype="PCM_16", **layout):
    path.parent.mkdir(parents=True, exist_ok=True)
    with soundfile.SoundFile(path, "w", rate, samples.shape[1], subtype, **layout) as file:
        if comment:
            file.comment = comment
        file.write(samples)
    return path


def dated(seconds, prefix="rec_", suffix=".wav"):
    """The name of a file that starts so many seconds after NOON."""
    return f"{prefix}{NOON + timedelta(seconds=seconds):%Y%m%d_%H%M%S}{suffix}"


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def wav_bytes(data, bits=16, channels=1, rate=RATE, size=None, before=b"", after=b""):
    """A WAV file put together by hand, with any stated data size and any bytes around its chunks."""
    frame = channels * bits // 8
    body = b"WAVE" + before + chunk(b"fmt ", struct.pack("<HHIIHH", 1, channels, rate, rate * frame, frame, bits))
    body += b"data" + struct.pack("<I", len(data) if size is None else size) + data + after
    return b"RIFF" + struct.pack("<I", len(body)) + body


def int16_bytes(samples):
    return (samples * 32768).astype("<i2").tobytes()


def write_sio(path, samples, code, record_bytes=256):
    width, (count, channels) = np.dtype(code).itemsize, samples.shape
    run = record_bytes // width
    values = np.pad(samples * (32768 if width == 2 else 1), ((0, -count % run), (0, 0))).astype(code)
    records = values.reshape(-1, run, channels).transpose(0, 2, 1)
    words = (1, len(records) * channels, record_bytes, channels, width, width == 4, count, 32677)
    path.write_bytes(struct.pack(f"{code[0]}8I", *words).ljust(record_bytes, b"\0") + records.tobytes())
    return path


def opened(*paths, **settings):
    return FileSource(load_settings({"source": list(paths), **settings}))


def audio_of(source):
    return np.concatenate([block.samples for block in source.blocks()])


def stretches_s(source):
    """The start and end of each unbroken stretch of audio."""
    spans = []
    for block in source.blocks():
        if not spans or spans[-1][1] != block.index:
            spans.append([block.index, block.index])
        spans[-1][1] += len(block.samples)
    return [(first / source.rate, stop / source.rate) for first, stop in spans]


def start_of(source):
    utc = next(source.blocks()).utc
    return None if utc is None else datetime.fromtimestamp(utc, UTC).isoformat().removesuffix("+00:00")


def encode(path, samples, codec, rate=8000, container=None, **options):
    """Through FFmpeg's encoders, in PyAV."""
    layout = "mono" if samples.shape[1] == 1 else "stereo"
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container, options) as media:
        stream = media.add_stream(codec, rate, layout=layout)
        if codec == "wavpack":
            stream.codec_context.format = "s16p"  # or it would take 8 bits
        frame = av.AudioFrame.from_ndarray((samples * 32768).astype("i2").reshape(1, -1), "s16", layout)
        frame.sample_rate, frame.pts = rate, 0
        media.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def harp_chunk(blocks, version=1, rate=RATE):
    """Of mono 16-bit blocks, each given by its seconds after NOON, its samples and its gain."""
    extra = bytes(4 * (version == 2))
    body = struct.pack("<B35xH18x", version, len(blocks)) + extra
    for start_s, samples, gain in blocks:
        year, *rest = (NOON + timedelta(seconds=start_s)).timetuple()[:6]
        milliseconds = round(start_s % 1 * 1000)
        body += struct.pack("<6BH4IB7x", year - 2000, *rest, milliseconds, 0, 2 * samples, 0, rate, gain) + extra
    return chunk(b"harp", body)


def write_dated(folder, starts_s, seconds, rate=100):
    """Dated files of equal length; returns their audio end to end."""
    parts = [noise(round(seconds * rate), seed=number) for number in range(len(starts_s))]
    for start_s, part in zip(starts_s, parts, strict=True):
        (folder / dated(start_s)).write_bytes(wav_bytes(int16_bytes(part), rate=rate))
    return np.concatenate(parts)


def write_miniseed(path, *segments, version=2):
    """Each segment is a channel's code, its seconds after NOON and its counts."""
    for code, start_s, counts in segments:
        traces = pymseed.MS3TraceList()
        start_ns = round(NOON.timestamp()) * 10**9 + round(start_s * 1e9)
        traces.add_data(f"FDSN:OO_HYEA2__{'_'.join(code)}", counts, "i", 200, starttime=start_ns)
        with path.open("ab") as file:
            file.writelines(traces.generate(max_record_length=512, format_version=version))
    return path
