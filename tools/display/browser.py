"""Open the page for the user."""

import os
import sys
import threading
import webbrowser


def open_in_browser(url: str) -> None:
    """Does nothing without a desktop, where `webbrowser` would start a text browser in the terminal."""
    if sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
