"""What the figures share."""

import base64
import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from matplotlib import dates, rc_context, ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from hydrotone.stream.inputs.calibration import MICROPASCAL

DAY_S = 86_400
NO_AUDIO = "#8e9db0"  # in no colour map that is used here

# For ticks that are years, months, days, hours, minutes or seconds apart; and for those that begin a larger unit.
_TICKS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
_ROUND_TICKS = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
_DARK = dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), "#dfe7f0")
_DARK |= dict.fromkeys(("figure.facecolor", "axes.facecolor"), "#111720")
_DARK |= dict.fromkeys(("axes.edgecolor", "grid.color"), "#3a4759")
_STYLE = {"font.size": 9, "axes.titlesize": 9, "axes.titlelocation": "left", "axes.titlepad": 4, "timezone": "UTC"}
_STYLE |= {"grid.alpha": 0.4, "legend.fontsize": 8, "image.origin": "lower", "image.aspect": "auto"}
_STYLE |= {"image.interpolation": "nearest", "text.parse_math": False}


def style(dark: bool) -> AbstractContextManager[None]:
    return rc_context(_STYLE | (_DARK if dark else {}))  # type: ignore[arg-type]


def level_unit(reference: str | None) -> str:
    return "dB re 1 µPa" if reference == MICROPASCAL else "dB FS"


def time_unit(seconds: float) -> tuple[str, int]:
    """The unit for an axis of this length, and the seconds in it."""
    if seconds <= 600:
        return "s", 1
    return ("min", 60) if seconds <= 18_000 else ("h", 3600)


def as_time_axis(axis: Axis, has_utc: bool, most_ticks: int = 12) -> None:
    """For values in days: since 1970, or since the start."""
    calendar: Any = dates  # it has no annotations
    locator = calendar.AutoDateLocator(minticks=most_ticks // 3, maxticks=most_ticks)  # a narrower choice can fail
    since_start = ticker.FuncFormatter(lambda days, _: elapsed(days * DAY_S))
    axis.set_major_locator(locator)
    axis.set_major_formatter(
        calendar.ConciseDateFormatter(locator, formats=_TICKS, zero_formats=_ROUND_TICKS, show_offset=False)
        if has_utc
        else since_start
    )


def elapsed(seconds: float) -> str:
    minutes, second = divmod(round(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02d}:{second:02d}" if minutes >= 60 else f"{minutes:02d}:{second:02d}"


def picture(draw: Callable[[Figure], object], inches: tuple[float, float], dark: bool, dpi: int = 110) -> bytes:
    """A WebP file."""
    with style(dark):
        figure, file = Figure(inches, dpi), io.BytesIO()
        draw(figure)
        figure.savefig(file, format="webp", pil_kwargs={"quality": 85, "method": 2})
    return file.getvalue()


def data_url(webp: bytes) -> str:
    return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"
