"""Turn a TOML file and flags into checked settings."""

import difflib
import re
import shlex
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.source import source_kind

MAX_SETTINGS_BYTES = 1_000_000
_BACKSLASHES = "write a Windows path with / or in 'single quotes', since \\ starts an escape in \"double quotes\""


def flag(field_name: str) -> str:
    return "--" + (Settings.model_fields[field_name].alias or field_name).replace("_", "-")


def load_settings(given: Mapping[str, Any], config: Path | None = None) -> Settings:
    """Check the settings. What is `given` wins over the file."""
    saved = _read_config(config) if config else {}
    chosen = _by_field(given.items())
    try:
        return Settings(**saved | chosen)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "float_parsing":
            cause = "write a plain number, with no unit and a point for decimals"
        if not fault["loc"]:
            raise UserError(cause) from None
        name = _field_name(str(fault["loc"][0]))
        value = " ".join(str(fault["input"]).split())[:80]
        setting = f"{flag(name)} {value}" if name in chosen else f"{config}: {flag(name)[2:]} = {value}"
        raise UserError(f"{setting}: {cause}") from None


def _read_config(path: Path) -> dict[str, Any]:
    document = _parse_toml(path)
    try:
        values = _by_field(_without_headings(document))
        return {name: _beside(path, name, value) for name, value in values.items()}
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _parse_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise UserError(f"cannot read the settings in {path} ({error.strerror}): check the path") from None
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    if len(text) > MAX_SETTINGS_BYTES:
        raise UserError(f"{path} is over {MAX_SETTINGS_BYTES // 10**6} MB: check that it is the settings file")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UserError(f"{path} is nested too deeply: write one key = value a line") from None
    except ValueError as error:
        number = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1]
        cure = 'write each key once as key = value, with text in straight quotes ("0:500") and a point for decimals'
        raise UserError(f"{path} is not valid TOML. {error}: " + (_BACKSLASHES if "\\" in line else cure)) from None


def _without_headings(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A table only groups keys for the reader, unless it is the value of a setting that is a map."""
    maps = [name for name in Settings.model_fields if any(get_origin(kind) is dict for kind in _types(name))]
    pending = list(document.items())
    for key, value in pending:
        if isinstance(value, dict) and key.lower() not in maps:
            pending += value.items()
        else:
            yield key, value


def _by_field(entries: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    named = {}
    for key, value in entries:
        negated = re.fullmatch(r"no[-_ ](.+)", key.lower()) if isinstance(value, bool) else None
        name = _field_name(negated[1] if negated else key)
        if name in named:
            raise UserError(f"the setting {key!r} is given twice: keep one")
        named[name] = not value if negated else value
    return named


def _field_name(key: str) -> str:
    fields = {flag(name)[2:]: name for name in Settings.model_fields}
    spelling = "-".join(re.findall(r"[^-_\s]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "-", key).lower()))
    if spelling not in fields:
        nearest = difflib.get_close_matches(spelling[:80], fields, n=1, cutoff=0)[0]
        raise UserError(f"unknown setting {key[:80]!r}: did you mean {nearest!r}?")
    return fields[spelling]


def _types(name: str) -> tuple[Any, ...]:
    annotation = Settings.model_fields[name].annotation
    return annotation, *get_args(annotation)


def _beside(config: Path, name: str, value: Any) -> Any:
    """Relative paths in the file start from its folder, wherever the command is run."""
    if name == "source" and isinstance(value, list):
        return [_beside(config, name, item) if isinstance(item, str) else item for item in value]
    if not isinstance(value, str):
        return value
    if name == "on_event" and value.startswith(("./", "../")):
        return shlex.quote(f"{config.absolute().parent.as_posix()}/") + value
    names_files = name == "source" and source_kind(Settings.model_validate({name: value})) == "files"
    if not names_files and Path not in _types(name):
        return value
    if re.search(r"[\x00-\x1f]", value):
        raise UserError(f"{name} = {value!r}: {_BACKSLASHES}")
    if not value.strip():
        raise UserError(f"{name} is empty: give a path, or leave the line out")
    path = value.strip().replace("\\", "/")
    if re.match(r"[A-Za-z]:/", path) and not Path(path).is_absolute():
        raise UserError(f"{name} = {value} is a Windows path: give its path on this machine")
    return str(config.absolute().parent / (Path.home() / path[2:] if path.startswith("~/") else path))
