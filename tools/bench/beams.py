"""The faintest line that an array holds beside a loud ship, and the false tracks of its beams."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, signal, stats

from hydrotone.algorithms.arrays import BoolArray, RealArray
from hydrotone.algorithms.simulate.plane_waves import FarSource, Tone, line_array, listen
from hydrotone.stream import analyze
from hydrotone.stream.offline import Results
from hydrotone.stream.settings import Settings
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.noise import HELD, faintest, held_lines
from hydrotone.tools.bench.parts.offline import write_array

_RATE, _TOP_HZ, _CHANNELS = 1250, 500, 32
_QUIET_DEG = 25.0
_SNRS_DB = np.arange(-24, 22)
_NEIGHBOURS_DB = (None, 0, 10, 20, 30, 35, 40)
_FFT_S, _AVERAGED = 8, 16  # half overlapped, so that the mean spans about a minute


def run(out: Path, quick: bool) -> list[Table]:
    seconds, channels = (24, 8) if quick else (240, _CHANNELS)
    random, positions = np.random.default_rng(0), line_array(channels)
    frequency_hz = 140 + 7.5 * random.permutation(len(_SNRS_DB)) + random.random(len(_SNRS_DB))
    quiet = FarSource(_QUIET_DEG, [Tone(*each) for each in zip(frequency_hz.tolist(), _SNRS_DB.tolist(), strict=True)])
    rows: list[list[str | float]] = []
    for noise_db in _NEIGHBOURS_DB[-1:] if quick else _NEIGHBOURS_DB:
        audio = listen(positions, [quiet, _neighbour(noise_db)], _RATE, seconds)
        held = [
            held_lines(_detect(audio, positions), frequency_hz, seconds),
            _held_by_shaded(audio, positions, frequency_hz),
        ]
        held.append(held_lines(_detect(audio[:, :1], None), frequency_hz, seconds))
        rows.append(["None" if noise_db is None else f"{noise_db} dB", *(faintest(_SNRS_DB, each) for each in held)])
    title = f"The faintest line held by {channels} hydrophones, after {seconds // 2} s: dB over the sea's noise in 1 Hz"
    header = ("Neighbour over the sea", "Hydrotone", "Shaded beams, 8 s FFTs", "Hydrotone on one hydrophone")
    return [Table(title, header, rows), _false_tracks(positions, 16 if quick else 900)]


def _neighbour(noise_db: float | None, turning_deg_s: float = -0.1) -> FarSource:
    return FarSource(-10, noise_db=noise_db, turning_deg_s=turning_deg_s)


def _detect(audio: RealArray, positions: RealArray | None, **settings: Any) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        if positions is not None:
            settings["array"] = write_array(Path(folder, "array.csv"), positions)
        return analyze(
            audio, _RATE, cores=1, band=(0, _TOP_HZ), rtfm=False, demon=False, waterfall_step=600, **settings
        )


def _held_by_shaded(audio: RealArray, positions: RealArray, frequency_hz: RealArray) -> BoolArray:
    """Twice as many Hann-shaded beams as hydrophones, with a threshold for the same default rate of false alarms.

    Only the beam nearest to the quiet source is formed, since it is the one that holds its lines.
    """
    size, channels = _FFT_S * _RATE, len(positions)
    hz, _, spectra = signal.stft(audio.T, _RATE, "hann", size, nfft=2 * size, boundary=None, padded=False)
    sine = np.rint(np.sin(np.radians(_QUIET_DEG)) * channels) / channels
    weights = np.hanning(channels + 2)[1:-1] * np.exp(-2j * np.pi / 1500 * sine * np.outer(hz, positions[:, 0]))
    power = abs(np.einsum("fc,cft->tf", weights, spectra)) ** 2
    mean = signal.lfilter(np.ones(_AVERAGED), 1, power, axis=0)[len(power) // 2 :]
    ratio = mean / ndimage.median_filter(mean, (1, 97))
    decisions = 2 * channels * 1000 * _FFT_S * 3600 / (_AVERAGED * _FFT_S / 2)  # an hour in each kHz
    threshold = stats.gamma.isf(Settings().false_alarms / decisions, _AVERAGED) / _AVERAGED
    return np.array([(ratio[:, abs(hz - each) < 0.2].max(axis=1) > threshold).mean() >= HELD for each in frequency_hz])


def _false_tracks(positions: RealArray, seconds: float) -> Table:
    """The quiet source's one line gives it SBL, whose false tracks count too."""
    setting, quiet, rows = 100, FarSource(-40, [Tone(300, 0)]), list[list[str | float]]()
    for name, neighbour in ("None", _neighbour(None)), ("35 dB, turning", _neighbour(35, 0.1)):
        audio = listen(positions, [quiet, neighbour], _RATE, seconds, seed=1)
        tracks = _detect(audio, positions, false_alarms=setting).tracks
        rows.append([name, setting * seconds / 3600 * _TOP_HZ / 1000, int(np.sum(abs(tracks.frequency_hz - 300) > 1))])
    title = f"False tracks in {seconds} s, at `--false-alarms {setting}`"
    return Table(title, ("Neighbour over the sea", "Tracks allowed", "Tracks"), rows)
