"""Raven selection tables: one of the tracks, and one of the vessels' passages."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hydrotone.stream.settings.analysis import DEFAULT_BAND_HZ
from hydrotone.stream.store.reader import Run, Store
from hydrotone.stream.store.rows import Recording
from hydrotone.tools.export.tables import Table, numbered_runs
from hydrotone.tools.export.to_csv import write_text

_BOX: dict[str, type] = {"Selection": int, "View": str, "Channel": int}
_BOX |= dict.fromkeys(("Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"), float)
_FILE: dict[str, type] = {"Begin File": str, "Begin Path": str, "File Offset (s)": float}
_TRACK: dict[str, type] = {"Track": int, "Frequency (Hz)": float, "Level (dB)": float, "SNR (dB)": float}
_TRACK |= {"Family": int, "Bearing (deg)": float, "Begin (UTC)": float, "Vessel": int}
_PASSAGE: dict[str, type] = {"Vessel": int, "Closest Time (s)": float, "Level (dB)": float, "Fundamental (Hz)": float}
_PASSAGE |= {"Shaft (Hz)": float, "Blades": int, "Bearing (deg)": float, "Match": str, "Mark": str}
_PASSAGE |= {"Begin (UTC)": float}

Selection = tuple[float, float, float, float, tuple[Any, ...]]  # its span in the run, its band, and its notes


class _Sequence:
    """Raven lays the files end to end, without the gaps."""

    def __init__(self, recordings: list[Recording]) -> None:
        self.recordings = recordings
        # A file with gaps inside it has a row for each part.
        self._starts_s = {recording.path: recording.audio_s for recording in reversed(recordings)}

    def audio_s(self, time_s: float, is_end: bool = False) -> float:
        if not self.recordings:
            return time_s
        recording = self._at(time_s, is_end)
        return recording.audio_s + min(time_s, recording.end_s) - recording.start_s

    def place(self, time_s: float) -> tuple[Any, ...]:
        if not self.recordings:
            return ()
        path = self._at(time_s, False).path
        return Path(path).name, path, self.audio_s(time_s) - self._starts_s[path]

    def _at(self, time_s: float, is_end: bool) -> Recording:
        passed = (bisect_left if is_end else bisect_right)(self.recordings, time_s, key=lambda each: each.start_s)
        return self.recordings[max(passed - 1, 0)]


def write(store: Store, folder: Path) -> None:
    for prefix, run in numbered_runs(store):
        sequence = _Sequence(store.recordings(run.run))
        for name, notes, selections in (
            ("tracks", _TRACK, _tracks(store, run)),
            ("vessels", _PASSAGE, _passages(store, run, sequence)),
        ):
            table = Table(name, _BOX | (_FILE if sequence.recordings else {}) | notes, _rows(selections, run, sequence))
            write_text(table, folder / f"{prefix}{name}.selections.txt", "\t")


def _rows(selections: Iterator[Selection], run: Run, sequence: _Sequence) -> Iterator[tuple[Any, ...]]:
    channel = (run.settings["channels"] or [1])[0]
    for number, (start_s, end_s, low_hz, high_hz, notes) in enumerate(selections, 1):
        box = (sequence.audio_s(start_s), sequence.audio_s(end_s, is_end=True), low_hz, high_hz)
        yield (number, "Spectrogram 1", channel, *box, *sequence.place(start_s), *notes)


def _tracks(store: Store, run: Run) -> Iterator[Selection]:
    margin_hz = 0.5 / run.settings["window"]  # so that a steady line's box has a height
    for each in store.tracks(run.run):
        notes = (each.track, each.frequency_hz, each.level_db, each.snr_db, each.family, each.bearing_deg)
        band_hz = max(each.low_hz - margin_hz, 0), each.high_hz + margin_hz
        yield each.start_s, each.end_s, *band_hz, (*notes, each.start_utc, each.vessel)


def _passages(store: Store, run: Run, sequence: _Sequence) -> Iterator[Selection]:
    """Each box is as high as the analysed band."""
    row = next(store.rows(run.run, "fft"), None)
    low_hz, high_hz = row.axis()[[0, -1]] if row else run.settings.get("band") or DEFAULT_BAND_HZ
    for each in store.passages(run.run):
        notes = (each.vessel, sequence.audio_s(each.peak_s), each.peak_db, each.fundamental_hz, each.shaft_hz)
        labels = (each.blades, each.bearing_deg, each.match, each.mark, each.start_utc)
        yield each.start_s, each.end_s, low_hz, high_hz, (*notes, *labels)
