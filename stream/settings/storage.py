"""Settings of the store."""

from pathlib import Path

from pydantic import Field

from hydrotone.stream.settings.base import Group


class StorageSettings(Group):
    out: Path | None = Field(None, description="Folder for results; a live input uses one named after the stream")
