"""What the user is told of a set of recordings."""

from dataclasses import dataclass, field
from pathlib import Path

from hydrotone.stream.core.wording import printable

MAX_WARNINGS = 100


@dataclass
class InputReport:
    notes: list[str] = field(default_factory=list)  # how the files were understood
    warnings: list[str] = field(default_factory=list)  # what was wrong with them
    skipped: list[Path] = field(default_factory=list)
    incomplete: bool = False  # whether a file was skipped, in whole or in part
    _unlisted: int = 0

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        """The list goes into every status message, so past a limit warnings are only counted."""
        text = printable(text)
        if text in self.warnings:
            return
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(text)
        else:
            self._unlisted += 1
            self.warnings[MAX_WARNINGS:] = [f"and {self._unlisted} more warnings about files"]

    def skip(self, path: Path, cause: str) -> None:
        self.skipped.append(path)
        self.incomplete = True
        self.warn(f"skipped {path.name}: {cause}")

    def skip_rest(self, name: str, cause: str) -> None:
        self.incomplete = True
        self.warn(f"skipped the rest of {name}, which cannot be read to its end: {cause}")

    def skip_part(self, name: str, cause: str) -> None:
        self.incomplete = True
        self.warn(f"{name}: {cause}")

    def include(self, other: "InputReport") -> None:
        """Take over what went wrong in reading a part of the recordings."""
        self.incomplete |= other.incomplete
        for warning in other.warnings:
            self.warn(warning)
