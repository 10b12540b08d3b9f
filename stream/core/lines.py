"""A line, as it is published, stored and exported."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from hydrotone.stream.core.kind import columns_of
from hydrotone.stream.core.times import utc_text

_ISO_ON_THE_WIRE = Annotated[
    float,
    BeforeValidator(lambda text: datetime.fromisoformat(str(text)).timestamp()),
    PlainSerializer(lambda unix_s: utc_text(unix_s, milliseconds=True)),
]


@dataclass(kw_only=True)
class Detection:
    """One measurement of a track. None is unknown.

    A field here is a key in `tonals` and a column of detections.csv and the store. Give a new one the default None.
    """

    start_s: float
    end_s: float
    frequency_hz: float
    level_db: float  # the mean over the good channels, re a full-scale sine
    level_db_re_1upa: float | None = None
    snr_db: float  # over the noise power in 1 Hz
    track: int
    method: str
    utc: _ISO_ON_THE_WIRE | None = None  # Unix time of end_s
    family: int | None = None
    fundamental_hz: float | None = None
    bearing_deg: float | None = None
    elevation_deg: float | None = None
    ambiguity: str | None = None
    frequency_error_hz: float | None = None  # one standard deviation
    width_hz: float | None = None  # at half power
    beam_snr_db: float | None = None  # as snr_db, in the beam that measured the line
    age_s: float | None = None  # since the track was confirmed; not stored, as it follows from the track's first row

    @property
    def sure_bearing_deg(self) -> float | None:
        return None if self.ambiguity == "aliased" else self.bearing_deg


DETECTION_COLUMNS = {name: kind for name, kind in columns_of(Detection).items() if name != "age_s"}
