from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import click

from hydrotone.stream.core.errors import UserError
from hydrotone.tools import bench

BENCHMARKS = [module.name for module in iter_modules(bench.__path__) if not module.ispkg]


@click.command("bench")
@click.argument("names", nargs=-1, type=click.Choice(BENCHMARKS))
@click.option("--out", type=click.Path(path_type=Path), default="bench-results", help="Folder for pictures.")
@click.option("--quick", is_flag=True, help="Use small inputs and few trials: a check, not a measurement.")
def command(names: tuple[str, ...], out: Path, quick: bool) -> None:
    """Run the named benchmarks, or `speed`, and print Markdown tables."""
    out.mkdir(parents=True, exist_ok=True)
    for name in names or ["speed"]:
        try:
            tables = import_module(f"{bench.__name__}.{name}").run(out, quick)
        except ModuleNotFoundError as error:
            raise UserError(f"the {name} benchmark needs {error.name}: install hydrotone's bench extra") from None
        for table in tables:
            click.echo(table.markdown())
