"""The rows of the result tables. Times named `utc` are Unix times; None means unknown."""

from collections.abc import Iterable
from typing import Any, NamedTuple, get_args, get_type_hints


class Detection(NamedTuple):
    """One line of a `tonals` message."""

    start_s: float
    end_s: float
    frequency_hz: float
    level_db: float
    level_db_re_1upa: float | None
    snr_db: float
    track: int
    method: str
    utc: float | None
    family: int | None
    fundamental_hz: float | None
    bearing_deg: float | None
    elevation_deg: float | None
    ambiguity: str | None


class Track(NamedTuple):
    """A summary of one track's detections.

    `frequency_hz` is their mean, and the family is the last one known. The levels, method and direction
    are those of the strongest, which ended at `peak_s`.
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

    @classmethod
    def of(cls, row: Detection) -> "Track":
        hz = row.frequency_hz
        span = (row.start_s, row.end_s, utc_at(row.start_s, row.end_s, row.utc), row.utc)
        peak = (row.end_s, row.level_db, row.level_db_re_1upa, row.snr_db, row.method)
        source = (row.family, row.fundamental_hz, row.bearing_deg, row.elevation_deg)
        return cls._make((row.track, *span, 1, hz, hz, hz, *peak, *source))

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


class Event(NamedTuple):
    """An `events` message; `details` holds its other keys."""

    event: str
    start_s: float
    end_s: float
    utc: float | None
    details: dict[str, Any]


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


def utc_at(time_s: float, known_s: float, known_utc: float | None) -> float | None:
    return None if known_utc is None else known_utc + (time_s - known_s)


def join_tracks(parts: Iterable[Track]) -> list[Track]:
    """One summary for each track, from parts that come in order of time."""
    tracks: dict[int, Track] = {}
    for part in parts:
        tracks[part.track] = tracks[part.track].then(part) if part.track in tracks else part
    return list(tracks.values())


def episodes(events: Iterable[Event]) -> list[Episode]:
    """Each passage and gap once, as its latest event tells it."""
    latest: dict[tuple[str, float], Episode] = {}
    for event, start_s, end_s, utc, details in events:
        name = event.partition("_")[0]
        if name in ("vessel", "gap", "unstored"):
            facts: list[Any] = [details.get(key) for key in Episode._fields[5:]]
            span = (start_s, end_s, utc_at(start_s, end_s, utc), utc)
            latest[name, details.get("vessel", start_s)] = Episode(name, *span, *facts)
    return sorted(latest.values(), key=lambda episode: episode.start_s)


def columns(row_type: type) -> dict[str, type]:
    """Each column's name and type: int, float or str."""
    return {name: (get_args(hint) or (hint,))[0] for name, hint in get_type_hints(row_type).items()}
