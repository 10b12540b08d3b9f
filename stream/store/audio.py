"""The band's audio, as ordinary WAV files that `run` and `analyze` can replay."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.resample.restore import Restorer
from hydrotone.stream.core.files import AUDIO_FOLDER, AUDIO_PREFIX
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import Wave
from hydrotone.stream.core.times import utc_moment
from hydrotone.stream.inputs.geometry import read_positions
from hydrotone.stream.settings import Settings
from hydrotone.stream.store import folder
from hydrotone.stream.store.rows import utc_at

_FILE_S = 600
_FILE_BYTES = 1e9
_FILLED_GAP_S = 3.0  # between two files, a shorter gap could not be told from a clock's error, so it is kept as silence
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_IEEE_FLOAT = 3


@dataclass
class _WavFile:
    """Open only while it is written, and whole after each write, so that a kill costs nothing."""

    path: Path
    rate: int
    data_bytes: int = 0

    def append(self, samples: RealArray) -> None:
        data, channels = samples.astype("<f4").tobytes(), samples.shape[1]
        size = self.data_bytes + len(data)
        layout = (_IEEE_FLOAT, channels, self.rate, 4 * channels * self.rate, 4 * channels, 32)
        with self.path.open("r+b" if self.data_bytes else "xb") as file:
            file.seek(_HEADER.size + self.data_bytes)
            file.write(data)
            file.seek(0)
            file.write(_HEADER.pack(b"RIFF", _HEADER.size - 8 + size, b"WAVEfmt ", 16, *layout, b"data", size))
        self.data_bytes = size


class AudioLog:
    """Takes `wave` taps. With --array every input channel keeps its column, so that the same array file fits."""

    def __init__(self, out: Path, settings: Settings, file_bytes: float) -> None:
        self._out, self._file_bytes = out, min(file_bytes, _FILE_BYTES)
        self._columns = len(read_positions(settings.array)) if settings.array else None
        self._restorer: Restorer | None = None
        self._last: Message[Wave] | None = None
        self._time_s = 0.0  # of the next sample to come out of the restorer
        self._waiting: list[tuple[RealArray, int, float | None, bool]] = []  # samples, rate, UTC, and if after a gap
        self._after_gap = True
        self._file: _WavFile | None = None

    @property
    def path(self) -> Path | None:
        return self._file.path if self._file else None

    def add(self, wave: Message[Wave]) -> None:
        body, last = wave.body, self._last
        samples = body.samples
        if last and last.run == wave.run and wave.start_s - last.end_s < _FILLED_GAP_S:
            missing = max(round((wave.start_s - last.end_s) * body.rate_hz), 0)
            samples = np.pad(samples, ((missing, 0), (0, 0))) if missing else samples
        else:
            self.end_stretch()
        if self._restorer is None:
            self._restorer = Restorer(body.rate_hz, body.offset_hz, body.band_hz, samples.shape[1], wave.start_s)
            self._time_s, self._after_gap = wave.start_s, True
        self._last = wave
        self._queue(self._restorer.push(samples), self._restorer.rate, wave)

    def end_stretch(self) -> None:
        if self._restorer and self._last:
            self._queue(self._restorer.finish(), self._restorer.rate, self._last)
        self._restorer = self._last = None

    def flush(self) -> None:
        """Raises OSError. What was waiting is then lost, and a new file begins after the gap."""
        waiting, self._waiting = self._waiting, []
        try:
            for samples, rate, utc, after_gap in waiting:
                if after_gap or not self._file or self._is_full(self._file, samples.shape[1]):
                    self._file = _WavFile(self._new_path(utc), rate)
                self._file.append(samples)
        except OSError as error:
            failed, self._file = self._file, None
            if failed and not failed.data_bytes and not isinstance(error, FileExistsError):
                failed.path.unlink(missing_ok=True)
            raise

    def _queue(self, samples: RealArray, rate: int, wave: Message[Wave]) -> None:
        if not len(samples):
            return
        if self._columns:
            selected, samples = samples, np.zeros((len(samples), self._columns), np.float32)
            samples[:, np.asarray(wave.body.channels) - 1] = selected
        self._waiting.append((samples, rate, utc_at(self._time_s, wave.end_s, wave.utc), self._after_gap))
        self._time_s += len(samples) / rate
        self._after_gap = False

    def _is_full(self, file: _WavFile, channels: int) -> bool:
        return file.data_bytes >= min(self._file_bytes, _FILE_S * file.rate * 4 * channels)

    def _new_path(self, utc: float | None) -> Path:
        audio = self._out / AUDIO_FOLDER
        audio.mkdir(parents=True, exist_ok=True)
        if utc is not None:
            return audio / f"{AUDIO_PREFIX}{utc_moment(utc):%Y%m%dT%H%M%S.%f}Z.wav"
        endings = (path.stem.rpartition("-")[2] for path in folder.audio_files(self._out))
        return audio / f"{AUDIO_PREFIX}{max(map(int, filter(str.isdigit, endings)), default=0) + 1:06d}.wav"
