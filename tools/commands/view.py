import time
from pathlib import Path

import click

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings.live import LiveSettings
from hydrotone.stream.settings.loading import load_settings

_FIELDS = LiveSettings.model_fields
_FOLDER_WAIT_S = 10  # a run that was started at the same moment has made its folder by then


@click.command("view")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--http", help=f"{_FIELDS['http'].description}.  [default: {_FIELDS['http'].default}]")
@click.option("--token", help=f"{_FIELDS['token'].description}.")
@click.option("--browser/--no-browser", default=True, help="Open the display in a browser.")
@click.option(
    "--recordings",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="For listening: the folder that the recordings have moved to.",
)
@click.option(
    "--array",
    type=click.Path(exists=True, dir_okay=False),
    help="For listening to a beam: the array's CSV, if it has moved.",
)
@click.option(
    "--library",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The library that a vessel's card adds to.  [default: the run's, or DIR/library.sqlite]",
)
def command(folder: Path, browser: bool, recordings: Path | None, library: Path | None, **flags: str | None) -> None:
    """Open stored results in the display."""
    from hydrotone.tools.display.address import page_url
    from hydrotone.tools.display.browser import open_in_browser
    from hydrotone.tools.display.desk import Desk
    from hydrotone.tools.display.server import serve_desk
    from hydrotone.tools.results.folder import StoredFolder
    from hydrotone.tools.review.marking import carry_marks

    settings = load_settings({name: value for name, value in flags.items() if value is not None})
    _await_folder(folder)
    stored = StoredFolder(folder)
    if stored.streams():
        try:
            carry_marks(folder)
        except UserError as error:
            click.echo(f"hydrotone: {error}", err=True)
    else:
        click.echo(f"{folder} holds no stored results yet. They will show when `run` or `analyze` writes them there")

    async def announce() -> None:
        click.echo(f"Showing {folder} at {page_url(settings)} (Ctrl-C stops)")
        if browser:
            open_in_browser(page_url(settings))

    serve_desk(Desk(settings, stored, library=library, recordings=recordings), announce)


def _await_folder(folder: Path) -> None:
    until = time.monotonic() + _FOLDER_WAIT_S
    while not folder.is_dir():
        if time.monotonic() > until:
            raise UserError(
                f"there is no folder {folder}, so no stored results: name the --out folder of `run` or `analyze`"
            )
        time.sleep(0.2)
