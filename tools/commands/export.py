from pathlib import Path

import click

from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.export import FORMATS, export


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="csv",
    show_default=True,
    help="Tables as csv or parquet, tracks and vessels for raven, the waterfalls as npz, or each passage's rtfm.",
)
@click.option("--out", type=click.Path(path_type=Path), help="Folder for the files.  [default: DIR/export]")
@click.option("--overwrite", is_flag=True, help="Replace the files of an earlier export.")
def command(folder: Path, format_name: str, out: Path | None, overwrite: bool) -> None:
    """Write the results stored in DIR for other tools."""
    for path in export(SampledStore(folder), format_name, out or folder / "export", overwrite):
        click.echo(path)
