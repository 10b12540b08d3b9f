"""The rows of the result tables. Times named `utc` are Unix times; None means unknown."""

from collections import namedtuple
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from hydrotone.stream.core.kind import Columns, columns_of
from hydrotone.stream.core.lines import DETECTION_COLUMNS, Detection

DETECTION_ROW_COLUMNS = DETECTION_COLUMNS | {"vessel": int}  # which is known only later, from its passage

# A `Detection` as it is read back: a tuple in the order of detections.csv, like the rows of the other tables.
DetectionRow = namedtuple("DetectionRow", DETECTION_ROW_COLUMNS)  # type: ignore[misc]


class Track(NamedTuple):
    """A summary of one track's detections.

    `frequency_hz` is their mean, and the family is the last one known. The other fields that a `Detection` has too
    are those of the strongest, which ended at `peak_s`. So naming one here adds it to tracks.csv and the store.
    """

    track: int
    start_s: float
    end_s: float
    start_utc: float | None
    end_utc: float | None
    detections: int
    frequency_hz: float
    low_hz: float
    high_hz: float
    peak_s: float
    level_db: float
    level_db_re_1upa: float | None
    snr_db: float
    method: str
    family: int | None
    fundamental_hz: float | None
    bearing_deg: float | None
    elevation_deg: float | None
    width_hz: float | None
    vessel: int | None = None  # not stored: it follows from the passages
    mark: str | None = None  # nor this, which is in the file of marks

    @classmethod
    def of(cls, row: Detection) -> "Track":
        hz, start_utc = row.frequency_hz, utc_at(row.start_s, row.end_s, row.utc)
        own = {
            "start_utc": start_utc,
            "end_utc": row.utc,
            "peak_s": row.end_s,
            "detections": 1,
            "low_hz": hz,
            "high_hz": hz,
            "vessel": None,
            "mark": None,
        }
        return cls._make(map((vars(row) | own).__getitem__, cls._fields))

    def then(self, later: "Track") -> "Track":
        """The summary of these detections and some later ones."""
        count = self.detections + later.detections
        kin = self if later.family is None else later
        return (later if later.level_db > self.level_db else self)._replace(
            start_s=self.start_s,
            start_utc=self.start_utc,
            end_s=later.end_s,
            end_utc=later.end_utc,
            detections=count,
            frequency_hz=self.frequency_hz + (later.frequency_hz - self.frequency_hz) * later.detections / count,
            low_hz=min(self.low_hz, later.low_hz),
            high_hz=max(self.high_hz, later.high_hz),
            family=kin.family,
            fundamental_hz=kin.fundamental_hz,
        )


STORED_TRACK_COLUMNS = {name: kind for name, kind in columns_of(Track).items() if name not in ("vessel", "mark")}


class Event(NamedTuple):
    """An `events` or `passages` message; `details` holds its other keys."""

    event: str
    start_s: float
    end_s: float
    utc: float | None
    details: dict[str, Any]


class Record(NamedTuple):
    """A row of a kind that is kept as a table. The times are those of its message."""

    kind: str
    start_s: float
    end_s: float
    cells: dict[str, Any]


class Episode(NamedTuple):
    """One line of the log of a watch: a `vessel`'s passage, a `gap`, or a time that was analysed but is `unstored`."""

    event: str
    start_s: float
    end_s: float
    start_utc: float | None
    end_utc: float | None
    vessel: int | None
    fundamental_hz: float | None
    lines: int | None
    peak_s: float | None
    peak_db: float | None
    bearing_deg: float | None


class Recording(NamedTuple):
    """Where an input file lies in the run."""

    path: str
    start_s: float
    end_s: float
    audio_s: float  # where it begins if the files are laid end to end
    beside: str | None = None  # if channels lie in files side by side, all their paths as JSON; null is a missing one


def utc_at(time_s: float, known_s: float, known_utc: float | None) -> float | None:
    return None if known_utc is None else known_utc + (time_s - known_s)


def join_tracks(parts: Iterable[Track]) -> list[Track]:
    """One summary for each track, from parts that come in order of time."""
    tracks: dict[int, Track] = {}
    for part in parts:
        tracks[part.track] = tracks[part.track].then(part) if part.track in tracks else part
    return list(tracks.values())


def episodes(events: Iterable[Event], utcs_at: Callable[[Sequence[float]], Sequence[float | None]]) -> list[Episode]:
    """Each passage and gap once, as its latest event tells it. `utcs_at` is the run's clock, which may have drifted."""
    latest: dict[tuple[str, float], Episode] = {}
    for event, start_s, end_s, utc, details in events:
        name = event.partition("_")[0]
        if name in ("vessel", "gap", "unstored"):
            facts: list[Any] = [details.get(key) for key in Episode._fields[5:]]
            span = (start_s, end_s, utc_at(start_s, end_s, utc), utc)
            latest[name, details.get("vessel", start_s)] = Episode(name, *span, *facts)
    found = sorted(latest.values(), key=lambda episode: episode.start_s)
    starts = zip(found, utcs_at([episode.start_s for episode in found]), strict=True)
    return [episode._replace(start_utc=utc or episode.start_utc) for episode, utc in starts]


def all_columns(declared: Columns, rows: Iterable[Mapping[str, Any]]) -> Columns:
    """A table's declared columns, and then the further ones of its rows, which hold numbers."""
    return declared | {name: float for row in rows for name in row if name not in declared}
