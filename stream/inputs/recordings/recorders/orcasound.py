"""MPEG-TS segments, as Orcasound's nodes stream them: `hls/1541061134/live000.ts`.

Each segment is stamped with the stream's own clock. The folder is named by the Unix time of the stream's start.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hydrotone.stream.inputs.recordings.audio_file import AudioFile
from hydrotone.stream.inputs.recordings.header import STAMP_JITTER_S, Clock

_FOLDER = re.compile(r"1\d{9}")
_FIRST_STAMP_S = 1.4  # FFmpeg's, for the first sample
_WRAP_S = 2**33 / 90_000


def with_stream_times(files: list[AudioFile]) -> Iterator[tuple[AudioFile, float]]:
    """Each file, dated by its folder if it can be, and the seconds that its stream's clock shows missing before it."""
    before, elapsed_s = None, 0.0
    for file in files:
        stamp_s, missing_s = file.header.stream_s, 0.0
        if stamp_s is None:
            yield file, missing_s
            continue
        if before and before.path.parent == file.path.parent:
            late_s = (
                stamp_s - (before.header.stream_s or 0) - before.seconds + STAMP_JITTER_S
            ) % _WRAP_S - STAMP_JITTER_S
            late_s = late_s if late_s < _WRAP_S * 0.9 else 0.0  # or else the clock was set back
            elapsed_s += before.seconds + late_s
            missing_s = late_s if late_s > STAMP_JITTER_S else 0.0
        else:
            elapsed_s = max(0.0, stamp_s - _FIRST_STAMP_S)
        before = file
        if _FOLDER.fullmatch(file.path.parent.name):
            moment = datetime.fromtimestamp(int(file.path.parent.name), UTC) + timedelta(seconds=elapsed_s)
            file = replace(file, header=replace(file.header, clock=Clock(moment, series="hls")))
        yield file, missing_s
