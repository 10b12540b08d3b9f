"""Settings that describe the input."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from hydrotone.stream.settings.base import Group


class InputSettings(Group):
    source: tuple[str, ...] = Field((), description="Files or folders, device:NAME, - or tcp://HOST:PORT")
    rate: float | None = Field(None, gt=0, description="Samples a second of a device or of raw samples")
    input_channels: int | None = Field(None, ge=1, description="Channels of a device or of raw samples")
    dtype: Literal["int16", "int24", "int32", "float32", "float64"] | None = Field(
        None, description="Type of raw samples, little-endian"
    )
    array: Path | None = Field(None, description="CSV with x,y,z in metres (east, north, up) for each input channel")
