"""Settings of the analysis."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hydrotone.stream.settings.base import Group

DEFAULT_BAND_HZ = (0.0, 1000.0)  # or up to half the rate
MAX_CHANNELS = 4096


class AnalysisSettings(Group):
    band: tuple[float, float] | None = Field(
        None, description="LO:HI, the Hz to analyse; by default 0:1000, cut to what the rate allows"
    )
    channels: tuple[int, ...] | None = Field(None, description="Channels to use, from 1, as in 1-4,7; by default all")
    window: float = Field(0.5, ge=0.02, le=60, description="Seconds in a window")
    stride: float = Field(0.05, ge=0.002, le=60, description="Seconds from one window to the next")
    integration: float = Field(
        2.0, ge=0, le=600, description="Seconds of earlier windows used as snapshots; 0 uses the sensors alone"
    )
    spacing: float | None = Field(None, gt=0, description="Hz between SBL grid points; by default 1 / (4 x window)")
    sources: int | None = Field(None, ge=1, description="The most lines that SBL reports in a window, strongest first")
    iterations: int = Field(3, ge=1, le=1000, description="The most SBL iterations a window")
    detector: Literal["sbl+lofar", "sbl", "fft", "lofar"] = Field(
        "sbl+lofar", description="What finds the lines: sbl+lofar, or sbl, fft or lofar alone"
    )
    false_alarms: float = Field(
        0.01, ge=1e-6, le=100, description="Sensitivity: false tracks an hour in each kHz of noise that you accept"
    )
    ignore: tuple[str, ...] = Field(
        (), description="Lines not to report: 120, a range 49-51, a comb 50x; as in 50x,312"
    )
    sound_speed: float = Field(1500.0, ge=100, le=7000, description="Metres a second, for bearings")
    rtfm: bool = Field(True, description="Make RTFM frames")
    rtfm_variant: Literal["guided", "paper"] = Field("guided", description="The form of RTFM: guided or paper")
    rtfm_resolution: float = Field(
        0.5, ge=0.05, le=20, description="Hz between RTFM's rows; coarser rows come sooner and follow faster sweeps"
    )
    demon: bool = Field(True, description="Run DEMON, where the rate leaves a cavitation band")
    demon_band: tuple[float, float] | None = Field(
        None, description="LO:HI, the cavitation band in Hz; by default chosen from the rate"
    )
    library: Path | None = Field(None, description="A file made by `hydrotone library`: name the vessels that it knows")
    stages: dict[str, dict[str, Any]] = Field(
        {}, description="Stages of other packages to run, and their settings, as in crowd,crowd.least_snr_db=5"
    )

    @field_validator("stages", mode="before")
    @classmethod
    def _split_stages(cls, value: Any) -> Any:
        if not isinstance(value, str | list | tuple):
            return value
        stages: dict[str, dict[str, str]] = {}
        for part in value.split(",") if isinstance(value, str) else value:
            match = re.fullmatch(r"([\w-]+)(?:\.(\w+)\s*=\s*(.*))?", str(part).strip())
            if not match:
                raise ValueError("write each as NAME or NAME.SETTING=VALUE, with commas between")
            stages.setdefault(match[1], {}).update({match[2]: match[3]} if match[2] else {})
        return stages

    @field_validator("band", "demon_band", mode="before")
    @classmethod
    def _split_band(cls, value: Any) -> Any:
        edges = re.split(r"[:,]|(?<=\d)\s*-", value) if isinstance(value, str) else value
        if isinstance(edges, int | float) or (edges is not None and len(edges) != 2):
            raise ValueError("write it as LO:HI in Hz, such as 0:500")
        return edges

    @field_validator("band", "demon_band")
    @classmethod
    def _check_band(cls, band: tuple[float, float] | None) -> tuple[float, float] | None:
        if band and not 0 <= band[0] < band[1]:
            raise ValueError("it needs 0 <= LO < HI, such as 0:500")
        return band

    @field_validator("channels", mode="before")
    @classmethod
    def _expand_channels(cls, value: Any) -> Any:
        if value is None:
            return None
        numbers: list[int] = []
        for part in _parts(value):
            match = re.fullmatch(r"(\d+)(?:-(\d+))?", part)
            first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
            if not 1 <= first <= last <= MAX_CHANNELS:
                raise ValueError(f"write channels from 1 to {MAX_CHANNELS}, as in 1-4,7")
            numbers += range(first, last + 1)
        if not numbers or len(set(numbers)) < len(numbers):
            raise ValueError("name each channel once, as in 1-4,7")
        return numbers

    @field_validator("ignore", mode="before")
    @classmethod
    def _split_ignore(cls, value: Any) -> Any:
        parts = _parts(value)
        for part in parts:
            match = re.fullmatch(r"(\d+\.?\d*)(?:(x)|-(\d+\.?\d*))?", part)
            if not match or (match[2] and float(match[1]) < 2) or (match[3] and float(match[3]) < float(match[1])):
                raise ValueError("write a frequency (120), a rising range (49-51) or a comb of at least 2 Hz (50x)")
        return parts

    @model_validator(mode="after")
    def _check_windows(self) -> Self:
        if not self.window / 200 <= self.stride <= self.window:
            raise ValueError(f"--stride must be from {self.window / 200:g} to {self.window:g} s, to suit --window")
        if self.integration > 2000 * self.stride:
            raise ValueError(f"--integration can be at most 2000 strides: lower it to {2000 * self.stride:g} s")
        if self.spacing and not 1 / 64 <= self.spacing * self.window <= 1:
            finest, coarsest = 1 / (64 * self.window), 1 / self.window
            raise ValueError(f"--spacing must be from {finest:g} to {coarsest:g} Hz, to suit --window")
        return self


def _parts(value: Any) -> list[str]:
    """The items of a list that may be typed as text, with commas, semicolons or spaces between."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple | range) else str(value)
    return [part for part in re.split(r"[,;\s]+", re.sub(r"\s*-\s*", "-", text.lower())) if part]
