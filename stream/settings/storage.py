"""Settings of the store."""

from pathlib import Path

from pydantic import Field

from hydrotone.stream.settings.base import Group


class StorageSettings(Group):
    out: Path | None = Field(None, description="Folder for results; a live input uses one named after the stream")
    overwrite: bool = Field(False, description="Remove earlier results from the --out folder first")
    max_size_gb: float | None = Field(
        None, ge=0.001, description="The most that `run` keeps in --out; the oldest files go first. By default no cap"
    )
    all_detections: bool = Field(False, description="Keep a track's row from every window, not one a second")
    waterfall_step: float | None = Field(
        None,
        ge=0,
        le=3600,
        description="Seconds averaged into a stored waterfall row; 0 keeps every row. By default 0.25 to 10 by length",
    )
    record_audio: bool = Field(False, description="Also record the band's audio, in the folder audio of --out")
