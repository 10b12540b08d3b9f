"""The work of `hydrotone analyze`: say what was understood, analyse, and leave the reports."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import click
from rich.progress import Progress

from hydrotone.stream import offline, pipeline
from hydrotone.stream.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.sources.base import Source
from hydrotone.stream.sources.files import FileSource
from hydrotone.stream.sources.opening import open_source
from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.recorder import Recorder
from hydrotone.tools.export import export


def analyze_into(out: Path, settings: Settings, cluster: int | str | None) -> bool:
    """`cluster` is a number of local workers or a scheduler's address. Return whether any audio was skipped."""
    settings = offline.for_recordings(settings)
    source = open_source(settings)
    offline.check_input(source, settings)
    warnings = source.warnings if isinstance(source, FileSource) else []
    steps = _shared(out, source, settings, cluster) if cluster else _serial(source, settings)

    for line in source.describe():
        click.echo(line)
    told = _warn(warnings)
    if not pipeline.is_compiled():
        click.echo("Compiling for this machine. Only the first run has to, and it takes about a minute")
    with Progress() as progress, closing(steps):
        bar = progress.add_task("Analysing", total=source.seconds)
        for seconds in steps:
            progress.advance(bar, seconds)
        progress.update(bar, total=1, completed=1)
    _warn(warnings[told:])
    _report(out)
    return any(warning.startswith("skipped") for warning in warnings)


def _serial(source: Source, settings: Settings) -> Generator[float, None, None]:
    """Check the folder now. Then analyse, and yield the seconds of audio that each step took."""
    messages = offline.recorded(pipeline.process(source, settings), source, settings)
    Recorder.check(settings, live=False)
    return (1.0 for message in messages if message.kind == "health")


def _shared(out: Path, source: Source, settings: Settings, cluster: int | str) -> Generator[float, None, None]:
    try:
        from hydrotone.tools.archive.job import Job
    except ModuleNotFoundError as error:
        raise UserError(f"--workers and --scheduler need {error.name}: install hydrotone's archive extra") from None
    assert isinstance(source, FileSource)
    return Job(out, source, settings).run(cluster)


def _warn(warnings: list[str]) -> int:
    for warning in warnings:
        click.echo(f"hydrotone: {warning}", err=True)
    return len(warnings)


def _report(out: Path) -> None:
    from hydrotone.tools import overview

    store = Store(out)
    export(store, "csv", out, overwrite=True)
    run = store.runs()[-1]
    if "sbl" not in store.kinds(run.run):
        raise UserError("no stretch of the audio is as long as one window: give more audio, or a shorter --window")
    overview.draw(store, run, out / "overview.png")
    passages = sum(episode.event == "vessel" for episode in store.episodes(run.run))
    click.echo(f"Tracks: {len(store.tracks(run.run))}. Vessel passages: {passages}. The results are in {out}")
