"""What a page may ask on its socket, and what it may send for."""

import math
import statistics
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_SPEED = 64
_FAR = 1e10  # seconds or hertz

Place = Annotated[float, Field(gt=-_FAR, lt=_FAR)]
Length = Annotated[float, Field(ge=1e-3, lt=_FAR)]
Number = Annotated[int, Field(ge=0, lt=2**53)]


class Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)


class Band(Part):
    """In Hz or degrees."""

    low: Place
    high: Place

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be under high")
        return self


class Area(Band):
    """Part of a waterfall, in rows of `row_s` seconds."""

    row_s: Length
    beam: Place = 0  # the number of a source, or the direction in a fan


class Pixels(Area):
    columns: int = Field(ge=1, le=2048)
    rows: int = Field(ge=1, le=1280)
    held_s: Place | None = None  # the page has the pixels up to this time


class Probe(Area):
    gram: str
    time_s: Place


class FanPixels(Band):
    gram: str
    columns: int = Field(ge=1, le=2048)


class Question(Part):
    stream: str | None = None
    run: str | None = None  # the run that the rest of the question is about
    stays: bool = False  # with that run, if a newer one has taken the stream's name
    end_s: Place | None = None  # the top of the view; by default the newest result
    span_s: Length = 60
    band: Band | None = None  # of the tracks
    grams: dict[str, Pixels] = {}
    fan: FanPixels | None = None
    probe: Probe | None = None
    details: bool = False  # what changes slowly: tracks, vessels, health
    track: Number | None = None  # the one that is picked
    vessel: Number | None = None  # the one whose card is open
    vessels_tag: int | None = None  # of the list that the page has
    csv: bool = False


class Order(Part):
    """Something to be done with one run."""

    stream: str
    run: str


class Marking(Order):
    subject: Literal["vessel", "track"]
    number: Number
    mark: Literal["right", "wrong"] | None = None
    label: str = Field("", max_length=200)
    note: str = Field("", max_length=4000)


class OfVessel(Order):
    vessel: Number


class Naming(OfVessel):
    name: str


class Listening(Order):
    """With neither a channel nor a direction, it is the first channel that sounds."""

    start_s: Place
    end_s: Place | None = None  # None follows a live stream
    band: Band | None = None
    speed: int = Field(1, ge=1, le=MAX_SPEED)
    channel: int | None = None
    bearing_deg: float | None = Field(None, ge=0, le=360)
    elevation_deg: float | None = Field(None, ge=-90, le=90)
    path: tuple[tuple[Place, Place], ...] = ()  # of a source: times, and what that bearing or elevation is then

    @property
    def path_step_s(self) -> float:
        """For how long a beam may keep its direction."""
        if len(self.path) < 2:
            return math.inf
        return statistics.median(later[0] - point[0] for point, later in pairwise(self.path))

    def steered_at(self, time_s: float) -> "Listening":
        if not self.path:
            return self
        _, angle_deg = min(self.path, key=lambda point: abs(point[0] - time_s))
        return self.model_copy(update={"bearing_deg" if self.elevation_deg is None else "elevation_deg": angle_deg})
