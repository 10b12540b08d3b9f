"""The `hydrotone` command."""

import ast
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from pkgutil import get_data, iter_modules

import click

from hydrotone.stream.core.errors import UserError
from hydrotone.tools import commands


class Commands(click.Group):
    """Finds each command as `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        outlines = [click.Command(name, help=_docstring(name)) for name in self.list_commands(ctx)]
        click.Group(commands=outlines).format_commands(ctx, formatter)


def _docstring(name: str) -> str | None:
    """Read from the command's source: to import every command would take ten times as long as the rest of --help."""
    module = ast.parse(get_data(commands.__name__, f"{name}.py") or b"")
    functions = (node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "command")
    return next(map(ast.get_docstring, functions), None)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="hydrotone")
def hydrotone() -> None:
    """Real-time passive sonar. Start with `hydrotone demo`."""


def main() -> None:
    # The nodes share the cores, and their matrices are small: BLAS threads would only fight.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a log's code page may lack the letters of a file's name
    # Left to itself on Windows, click would also expand %Y% in a pattern, $$ in a token, and [1] in a file's name.
    arguments = [os.path.expanduser(each) if each[:2] in ("~/", "~\\") else each for each in sys.argv[1:]]  # noqa: PTH111
    try:
        sys.exit(hydrotone(arguments, prog_name="hydrotone", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        sys.exit(f"hydrotone: {error.format_message()} See --help.")
    except (UserError, OSError) as error:
        sys.exit(f"hydrotone: {error}")
    except click.Abort:
        sys.exit(130)
