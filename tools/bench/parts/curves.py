"""Curves of several methods, as a table and as a plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from hydrotone.tools.bench.parts.harness import Table


@dataclass(frozen=True)
class Curves:
    title: str
    x_label: str
    x: Sequence[float]
    points: Sequence[dict[str, float]]  # each method's value at each x; NaN where it has none

    def table(self) -> Table:
        rows: list[list[str | float]] = [
            [x, *("none" if math.isnan(value) else value for value in point.values())]
            for x, point in zip(self.x, self.points, strict=True)
        ]
        return Table(self.title, [self.x_label, *self.points[0]], rows)


def plot(path: Path, panels: Sequence[Curves], **y_axis: Any) -> list[Table]:
    """Draw the panels side by side, and return their tables. `y_axis` is for Matplotlib's `Axes.set`."""
    names = list(dict.fromkeys(name for panel in panels for name in panel.points[0]))
    figure = Figure((10, 4.4), layout="constrained")
    handles = {}
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for name in panel.points[0]:
            number = names.index(name)
            style = "k:" if "bound" in name else f"C{number}{'osv^D<>p'[number % 8]}-"
            values = [point[name] for point in panel.points]
            (handles[name],) = axes.plot(panel.x, values, style, fillstyle="none")  # so that equal curves both show
        axes.set(xlabel=panel.x_label, xticks=panel.x, **y_axis)
        if axes.get_yscale() == "log":
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_title(panel.title, fontsize=10)
        axes.grid(alpha=0.3)
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=90)
    return [panel.table() for panel in panels]
