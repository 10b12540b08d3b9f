"""Writes docs/reference.md from the commands and settings: `python -m hydrotone.tools.reference`."""

import inspect

import click

from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.loading import flag
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.cli import hydrotone

_INTRODUCTION = """# Reference

Made from the code by `python -m hydrotone.tools.reference > docs/reference.md`.

## Settings

Each setting is a flag, a key of the `--config` file, and a keyword of `analyze` in Python. Flags win over the file.
"""


def page() -> str:
    context = click.Context(hydrotone, info_name="hydrotone")
    commands = {name: hydrotone.get_command(context, name) for name in hydrotone.list_commands(context)}
    usable = {name: command for name, command in commands.items() if command}
    rows = []
    for name, field in Settings.model_fields.items():
        takers = [key for key, command in usable.items() if any(_setting(p) == name for p in command.params)]
        default = "" if field.default in (None, (), {}) else str(field.default).lower()
        spelling = f"`{flag(name)}`" + (f", `--no-{flag(name)[2:]}`" if field.default is True else "")
        rows.append(("SOURCE" if name == "source" else spelling, default, str(field.description), ", ".join(takers)))
    settings = Table("All settings", ("Flag", "Default", "Meaning", "Commands"), rows).markdown().partition("\n\n")[2]
    sections = [_command(click.Context(command, context, name)) for name, command in usable.items()]
    return "\n".join([_INTRODUCTION, settings, "## Commands\n", *sections])


def _setting(param: click.Parameter) -> str | None:
    """The setting behind a parameter. A command may have an option of its own under the same name."""
    field = Settings.model_fields.get(param.name or "")
    own = isinstance(param, click.Option) and not (field and str(param.help).startswith(str(field.description)))
    return None if own else param.name


def _command(context: click.Context) -> str:
    command = context.command
    own = [param for param in command.params if not _setting(param)]
    options = [
        record for param in own if isinstance(param, click.Option) and (record := param.get_help_record(context))
    ]
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    about = inspect.cleandoc(command.help or "").replace("\b\n", "")
    text = f"### `{usage}`\n\n{about}\n"
    text += "\n" * bool(options) + "".join(f"- `{names}`: {' '.join(what.split())}\n" for names, what in options)
    within = command.commands.items() if isinstance(command, click.Group) else ()
    return "\n".join([text, *(_command(click.Context(each, context, name)) for name, each in within)])
