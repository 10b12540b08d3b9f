"""The report: one HTML file with its pictures inside."""

import math
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.files import scratch_folder
from hydrotone.stream.core.times import duration_text, utc_text
from hydrotone.stream.store.marks import Mark, Marks
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.report.charts import charts
from hydrotone.tools.report.deployment import PERCENTILES, Deployment, Placed, deployments, percentiles_db
from hydrotone.tools.report.drawing import DAY_S, data_url, elapsed, level_unit
from hydrotone.tools.report.passage_data import gather
from hydrotone.tools.report.passage_figure import draw_passage

_SAMPLES = 32  # of the spectrogram's rows in each bin
_SIGNATURE = b'<meta name="generator" content="Hydrotone'
_MOST_SOURCES = 3  # that are named


class Entry(NamedTuple):
    """A passage in the report."""

    anchor: str
    name: str
    placed: Placed
    passage: Passage
    mark: Mark | None


def write_report(
    folder: Path,
    path: Path,
    most_figures: int,
    overwrite: bool,
    progress: Callable[[list[Entry]], Iterable[Entry]] = iter,
) -> None:
    """The file appears only once it is whole. An earlier report is replaced, and any other file only on request."""
    store = SampledStore(folder)
    if path.is_dir():
        raise UserError(f"{path} is a folder: give --out the name of a file, such as {path / 'report.html'}")
    if path.exists() and not overwrite and not _is_a_report(path):
        raise UserError(f"{path} exists, and is no report: give --out another name, or add --overwrite")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent) as scratch:
            with (scratch / path.name).open("w", encoding="utf-8", errors="replace") as file:
                file.writelines(_template().generate(_contents(store, most_figures, progress)))
            (scratch / path.name).replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}. Give --out another place") from None


def _is_a_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _SIGNATURE in file.read(512)


def _contents(
    store: SampledStore, most_figures: int, progress: Callable[[list[Entry]], Iterable[Entry]]
) -> dict[str, Any]:
    marks = {mark[:3]: mark for mark in Marks(store.folder).read()}
    found = deployments(store)
    entries = [list(_entries(deployment, number, marks)) for number, deployment in enumerate(found, 1)]
    ranked = sorted(chain(*entries), key=lambda entry: (entry.passage.mark == "wrong", -entry.passage.peak_db))
    drawn = progress(sorted(ranked[:most_figures], key=lambda entry: entry.passage.start_s))
    return {
        "title": store.folder.resolve().name,
        "version": version("hydrotone"),
        "sections": [_section(each, own) for each, own in zip(found, entries, strict=True)],
        "figures": {
            entry.anchor: data_url(draw_passage(gather(entry.placed.results, entry.passage))) for entry in drawn
        },
        "percentiles": PERCENTILES,
    }


def _entries(deployment: Deployment, section: int, marks: dict[tuple[str, str, int], Mark]) -> Iterator[Entry]:
    for number, placed in enumerate(deployment.runs, 1):
        for passage in placed.results.vessels():
            vessel = passage.vessel
            name = f"{number}.{vessel}" if len(deployment.runs) > 1 else str(vessel)
            mark = marks.get((placed.run.run, "vessel", vessel))
            yield Entry(f"passage-{section}-{number}-{vessel}", name, placed, passage, mark)


def _section(deployment: Deployment, entries: list[Entry]) -> dict[str, Any]:
    levels, presence = deployment.band_levels, deployment.presence
    settings = deployment.runs[-1].run.settings
    sources = list(dict.fromkeys(Path(name).name for each in deployment.runs for name in each.run.settings["source"]))
    days = zip(*(values.sum(axis=1).tolist() for values in presence[1:]), strict=True)
    return {
        "deployment": deployment,
        "unit": level_unit(deployment.reference),
        "sources": ", ".join(sources[:_MOST_SOURCES]) + " and others" * (len(sources) > _MOST_SOURCES),
        "window_s": settings["window"],
        "vessel_s": float(presence.vessel_s.sum()),
        "charts": charts(deployment, _SAMPLES),
        "bands": list(zip(levels.centre_hz, percentiles_db(levels).T.tolist(), strict=True)) if levels else [],
        "days": [
            (utc_text(day * DAY_S)[:10] if deployment.has_utc else day + 1, *totals)
            for day, totals in enumerate(days, presence.first_day)
        ],
        "entries": entries,
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"fixed": _fixed, "duration": _duration, "when": _when}
    return environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))


def _fixed(value: float | None, decimals: int = 0) -> str:
    return "" if value is None or math.isnan(value) else f"{value:z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _duration(seconds: float) -> str:
    return duration_text(round(seconds))


def _when(time_s: float, utc: float | None) -> str:
    """Rounded down, as a clock and the display show it."""
    if utc is None:
        return elapsed(math.floor(time_s))
    return utc_text(math.floor(round(utc, 3))).replace("T", " ").removesuffix("Z")
