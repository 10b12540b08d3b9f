"""Settings that describe the input."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from hydrotone.stream.core.times import parse_date, parse_moment, parse_zone, unix_time
from hydrotone.stream.settings.analysis import MAX_CHANNELS
from hydrotone.stream.settings.base import Group
from hydrotone.stream.settings.name_pattern import compile_pattern

MAX_RATE_HZ = 100e6

_PARSERS: dict[str, Callable[[str], object]] = {
    "from_": parse_moment,
    "to": parse_moment,
    "start": parse_date,
    "timezone": parse_zone,
    "name_pattern": compile_pattern,
}


class InputSettings(Group):
    source: tuple[str, ...] = Field((), description="Files or folders, device:NAME, - or tcp://HOST:PORT")
    rate: float | None = Field(
        None, ge=1, le=MAX_RATE_HZ, description="Samples a second of a device, of raw samples, or of SIO and .npy files"
    )
    input_channels: int | None = Field(
        None, ge=1, le=MAX_CHANNELS, description="Channels of a device or of raw samples"
    )
    dtype: Literal["int16", "int24", "int32", "float32", "float64"] | None = Field(
        None, description="Type of raw samples, little-endian: int16, int24, int32, float32 or float64"
    )
    array: Path | None = Field(None, description="CSV with x,y,z in metres (east, north, up) for each input channel")

    from_: str | None = Field(
        None, alias="from", description="Where to begin in the files: seconds, H:MM:SS, or a date and time"
    )
    to: str | None = Field(None, description="Where to stop in the files: seconds, H:MM:SS, or a date and time")
    start: str | None = Field(
        None, description="Date and time of the first file's first sample, as in 2024-06-01T05:30:00Z"
    )
    timezone: str | None = Field(
        None, description="Zone of times that state none, as in -08:00 or America/Vancouver; by default UTC"
    )
    name_pattern: str | None = Field(None, description="How file names give their start, as in %d%m%y_%H%M%S")
    join: Literal["auto", "channels", "sequence"] = Field(
        "auto", description="How files fit together: auto (by their names), channels (side by side) or sequence"
    )

    sensitivity_db: tuple[float, ...] = Field(
        (), description="Hydrophone sensitivity in dB re 1 V/uPa, such as -165; one figure, or one for each channel"
    )
    gain_db: tuple[float, ...] = Field((), description="Amplifier gain in dB; one figure, or one for each channel")
    full_scale_vpp: float | None = Field(
        None, gt=0, description="Volts peak to peak that fill the recorder's range; needed with a sensitivity"
    )
    end_to_end_db: tuple[float, ...] = Field(
        (), description="dB re 1 uPa of a full-scale sample, such as a SoundTrap's 176, in place of a sensitivity"
    )
    calibration: Path | None = Field(
        None, description="CSV of sensitivity_db or end_to_end_db by channel, by frequency_hz, or by both"
    )

    @property
    def start_utc(self) -> float | None:
        """--start as a Unix time."""
        return unix_time(parse_date(self.start), parse_zone(self.timezone)) if self.start else None

    @field_validator("source", mode="before")
    @classmethod
    def _list_sources(cls, value: Any) -> Any:
        sources = value if isinstance(value, list | tuple) else [value]
        return [str(source) if isinstance(source, Path) else source for source in sources]

    @field_validator(*_PARSERS, mode="before")
    @classmethod
    def _check_text(cls, value: Any, info: ValidationInfo) -> str | None:
        """These stay text, which TOML's numbers and dates become too, so that settings can be stored and sent."""
        if value is None:
            return None
        text = str(value).strip()
        _PARSERS[str(info.field_name)](text)
        return text

    @field_validator("sensitivity_db", "gain_db", "end_to_end_db", mode="before")
    @classmethod
    def _split_figures(cls, value: Any) -> Any:
        if isinstance(value, str):
            return re.split(r"[,;\s]+", value.replace("\N{MINUS SIGN}", "-").lower().replace("db", "").strip())
        return [value] if isinstance(value, int | float) else value

    @model_validator(mode="after")
    def _check_calibration(self) -> Self:
        if sum(map(bool, (self.sensitivity_db, self.end_to_end_db, self.calibration))) > 1:
            raise ValueError("give only one of --sensitivity-db, --end-to-end-db and --calibration")
        return self
