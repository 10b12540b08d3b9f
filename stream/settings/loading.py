"""Turn a TOML file and flags into checked settings."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hydrotone.stream.errors import UserError
from hydrotone.stream.settings import Settings


def flag(field_name: str) -> str:
    return "--" + (Settings.model_fields[field_name].alias or field_name).replace("_", "-")


def load_settings(given: Mapping[str, Any], config: Path | None = None) -> Settings:
    """Check the settings. What is `given` wins over the file."""
    values = _by_field(_read_toml(config) if config else {}) | _by_field(given)
    try:
        return Settings(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:
            raise UserError(cause) from None
        raise UserError(f"--{str(fault['loc'][0]).replace('_', '-')} {fault['input']}: {cause}") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read the settings in {path}: {error}. Give a TOML file saved as UTF-8") from None


def _by_field(values: Mapping[str, Any]) -> dict[str, Any]:
    fields = {flag(name)[2:]: name for name in Settings.model_fields}
    named = {}
    for key, value in values.items():
        name = key if key in Settings.model_fields else fields.get(key.lower().replace("_", "-"))
        if name is None:
            nearest = difflib.get_close_matches(key.lower(), fields, n=1, cutoff=0)[0]
            raise UserError(f"unknown setting {key!r}: did you mean {nearest!r}?")
        named[name] = value
    return named
