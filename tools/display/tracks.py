"""The tracks and the sources in view, for the page and for its CSV file."""

import csv
import io
import math
from typing import Any

import numpy as np

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.times import utc_text
from hydrotone.tools.results.base import SOURCE, Results, View
from hydrotone.tools.results.grams import Records

MAX_TRACKS = 300
MAX_SAVED_TRACKS = 20_000
MAX_SOURCES = 50
_DRAWN_POINTS = 40  # of one track, down the height of a waterfall
_SAVED_POINTS = 1000
_SOURCE_LASTS_S = 5.0  # two of its messages
_WHOLE = ("track", "family", "source", "lines")


def tracks_in_view(results: Results, view: View) -> dict[str, Any]:
    """The keys of each track's last line, with its path and whether it is still there."""
    listed, step_s = results.tracks(view, MAX_TRACKS), (view.end_s - view.start_s) / _DRAWN_POINTS
    paths = _by_number(results.lines(view.start_s, view.end_s, step_s), "track")
    tracks = [
        _plain(line) | {"present": present, "path": _thinned(paths.get(line["track"], listed.last[:0]), step_s)}
        for line, present in zip(listed.last, listed.present.tolist(), strict=True)
    ]
    return {"tracks": tracks, "tracks_left_out": listed.total - len(tracks)}


def sources_in_view(results: Results, view: View) -> list[dict[str, Any]]:
    """The same for the sources that were heard last."""
    step_s = (view.end_s - view.start_s) / (2 * _DRAWN_POINTS)
    paths = _by_number(results.sources(view.start_s, view.end_s, step_s), "source").values()
    return [
        _plain(path[-1])
        | {"present": bool(path["end_s"][-1] >= view.end_s - _SOURCE_LASTS_S), "path": _thinned(path, step_s)}
        for path in sorted(paths, key=lambda path: -path["end_s"][-1])[:MAX_SOURCES]
    ]


def tracks_csv(results: Results, view: View) -> str:
    """Lines of every track in view, in order of time. The last of each is the one in the page's table."""
    listed = results.tracks(view, MAX_SAVED_TRACKS)
    if listed.total > MAX_SAVED_TRACKS:
        raise UserError(f"over {MAX_SAVED_TRACKS:,} tracks are in view: zoom in, or use `hydrotone export`")
    lines = results.lines(view.start_s, view.end_s, (view.end_s - view.start_s) / _SAVED_POINTS)
    lines = np.concatenate([listed.last, lines[np.isin(lines["track"], listed.last["track"])]])
    text = io.StringIO()
    writer = csv.DictWriter(text, lines.dtype.names or (), lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(_plain, lines[np.unique(lines[["end_s", "track"]], return_index=True)[1]]))
    return text.getvalue()


def _by_number(records: Records, key: str) -> dict[float, Records]:
    """Each in order of time."""
    records = records[np.lexsort((records["end_s"], records[key]))]
    numbers, firsts = np.unique(records[key], return_index=True)
    return dict(zip(numbers.tolist(), np.split(records, firsts[1:]), strict=False))


def _plain(record: np.void) -> dict[str, Any]:
    return {key: _plain_value(key, value) for key, value in zip(record.dtype.names or (), record.item(), strict=True)}


def _plain_value(key: str, value: bytes | float) -> str | float | None:
    if isinstance(value, bytes):
        return value.decode() if value.isalpha() else None  # so never a spreadsheet formula
    if not math.isfinite(value):
        return None
    if key == "utc":
        return utc_text(value, milliseconds=True)
    return int(value) if key in _WHOLE else round(value, 3)


def _thinned(path: Records, step_s: float) -> list[Any]:
    """Rows of time, direction and, for a track, frequency."""
    points = path[np.diff(path["end_s"] // step_s, prepend=-np.inf) > 0]
    directions_deg = np.where(np.isnan(points["bearing_deg"]), points["elevation_deg"], points["bearing_deg"])
    columns = [points["end_s"], directions_deg, *([] if path.dtype == SOURCE else [points["frequency_hz"]])]
    return list(np.column_stack(columns).round(3).tolist())
