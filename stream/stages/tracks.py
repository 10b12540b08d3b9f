"""From each window's candidates to numbered tracks."""

import math
from collections.abc import Iterator

from hydrotone.algorithms.detect.tracking import Track, Tracker
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.message import Message
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import TRACKS, Candidates, Tracks
from hydrotone.stream.stages.pace import late_number, start_of
from hydrotone.stream.stages.scaling import mean_db


class TrackStage(Stage):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._tracker = Tracker(settings.window)
        self._present: list[Track] = []
        self._alive = frozenset[int]()

    def resume(self, memory: None, time_s: float) -> None:
        self._tracker = Tracker(self.settings.window, late_number(time_s, self.settings))

    def process(self, message: Message[Candidates]) -> Iterator[Message[Tracks]]:
        body, tracker = message.body, self._tracker
        if body.lines:
            self._present = tracker.update(message.end_s, *body.lines)
            if tracker.started or tracker.ended:
                self._alive |= {track.number for track in tracker.started}
                self._alive -= {track.number for track in tracker.ended}
        present = self._present
        good_channels = int(body.window.good.sum())
        lines = [_detection(track, message, good_channels) for track in present]
        amplitudes = [track.line.amplitudes for track in present]
        yield message.carrying(TRACKS, Tracks(body.window, lines, amplitudes, self._alive))


def _detection(track: Track, window: Message[Candidates], good_channels: int) -> Detection:
    """A line is carried along its slope from one measurement to the next."""
    line = track.line
    return Detection(
        start_s=start_of(window.end_s, line.span_s),
        end_s=window.end_s,
        frequency_hz=line.frequency_at(window.end_s - line.span_s / 2),
        frequency_error_hz=line.error_hz,
        width_hz=line.width_hz,
        level_db=mean_db(line.power, good_channels),
        snr_db=10 * math.log10(line.snr),
        beam_snr_db=10 * math.log10(line.beam_snr) if line.beam_snr else None,
        track=track.number,
        method=line.method,
        utc=window.utc,
        age_s=round(window.end_s - track.confirmed_s, 9),
    )
