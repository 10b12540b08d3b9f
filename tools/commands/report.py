from functools import partial
from pathlib import Path

import click


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="The file to write.  [default: DIR/report.html]")
@click.option(
    "--figures",
    type=click.IntRange(0),
    default=1000,
    show_default=True,
    help="The most passages that get a figure; the loudest do.",
)
@click.option("--overwrite", is_flag=True, help="Replace a file of that name even if it is no report.")
def command(folder: Path, out: Path | None, figures: int, overwrite: bool) -> None:
    """Write one HTML report of the results stored in DIR."""
    from rich.console import Console
    from rich.progress import track

    from hydrotone.tools.report.writing import write_report

    path, console = out or folder / "report.html", Console(stderr=True)
    shown = partial(track, description="Drawing the passages", console=console, disable=not console.is_terminal)
    write_report(folder, path, figures, overwrite, shown)
    click.echo(path)
