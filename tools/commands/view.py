from pathlib import Path

import click

from hydrotone.stream.settings.live import LiveSettings
from hydrotone.stream.settings.loading import load_settings

_FIELDS = LiveSettings.model_fields


@click.command("view")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--http", help=f"{_FIELDS['http'].description}.  [default: {_FIELDS['http'].default}]")
@click.option("--token", help=f"{_FIELDS['token'].description}.")
@click.option("--browser/--no-browser", default=True, help="Open the display in a browser.")
def command(folder: Path, browser: bool, **flags: str | None) -> None:
    """Open stored results in the display."""
    from hydrotone.tools.display.browser import open_in_browser
    from hydrotone.tools.display.server import page_url, serve_answers
    from hydrotone.tools.display.stored import StoredFolder

    settings = load_settings({name: value for name, value in flags.items() if value is not None})
    stored = StoredFolder(folder)

    async def announce() -> None:
        click.echo(f"Showing {folder} at {page_url(settings)} (Ctrl-C stops)")
        if browser:
            open_in_browser(page_url(settings))

    serve_answers(settings, stored.answer, announce)
