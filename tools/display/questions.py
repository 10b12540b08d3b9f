"""What a page may ask on its socket, and what it may send for."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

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
