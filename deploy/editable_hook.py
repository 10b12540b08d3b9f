"""Build hook: let an editable install import the top-level folders under the `hydrotone` name."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LinkFolders(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            return
        namespace = Path(self.root, "build", "editable", "hydrotone")
        namespace.mkdir(parents=True, exist_ok=True)
        for folder in ("algorithms", "stream", "tools"):
            link = namespace / folder
            link.unlink(missing_ok=True)
            link.symlink_to(Path("..", "..", "..", folder), target_is_directory=True)
