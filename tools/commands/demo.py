import tempfile
from pathlib import Path

import click

from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.analysis import AnalysisSettings
from hydrotone.stream.settings.live import LiveSettings
from hydrotone.stream.settings.storage import StorageSettings
from hydrotone.tools.options import settings_options


@click.command("demo")
@click.option("--browser/--no-browser", default=True, help="Open the display in a browser.")
@settings_options(AnalysisSettings, LiveSettings, StorageSettings)
def command(settings: Settings, browser: bool) -> None:
    """Run on simulated ships passing an array. It needs no file, device or set-up."""
    from hydrotone.stream.inputs.sources.simulated import write_demo_array
    from hydrotone.tools.display.browser import open_in_browser
    from hydrotone.tools.live.launch import run_stream

    with tempfile.TemporaryDirectory(prefix="hydrotone-") as folder:
        array = Path(folder, "array.csv")
        write_demo_array(array)
        run_stream(
            settings.model_copy(update={"source": ("demo",), "array": array}), open_in_browser if browser else None
        )
