import os
import sys
import tempfile
import threading
import webbrowser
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
    from hydrotone.stream.sources.simulated import write_demo_array
    from hydrotone.tools.launch import run_stream

    def open_page(url: str) -> None:
        # Without a desktop, `webbrowser` would start a text browser in this terminal.
        if browser and (sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    with tempfile.TemporaryDirectory(prefix="hydrotone-") as folder:
        array = Path(folder, "array.csv")
        write_demo_array(array)
        run_stream(settings.model_copy(update={"source": ("demo",), "array": array}), open_page)
