"""The work of `hydrotone analyze`: say what was understood, analyse, and leave the reports."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
from rich.progress import Progress

from hydrotone.algorithms import jit
from hydrotone.stream import offline
from hydrotone.stream.core import flagged
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.sources.base import Source
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.inputs.sources.opening import open_source
from hydrotone.stream.inputs.sources.pipe import PipeSource
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages import pipeline
from hydrotone.stream.stages.ahead import usable_cores
from hydrotone.stream.store.folder import day_files
from hydrotone.stream.store.recorder import Recorder
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.analysis.clips import Clips
from hydrotone.tools.analysis.starting import Preloaded, loading
from hydrotone.tools.export import export
from hydrotone.tools.review.marking import carry_marks

_draw_overview = Preloaded("hydrotone.tools.analysis.overview:draw")
_CLIP_S = 120  # of audio; beside the analysis of more, loading Matplotlib hardly counts

Steps = Iterable[float]  # the work is done as these are taken; each is the seconds of audio that it got through


def analyze_into(out: Path, settings: Settings, cluster: int | str | None, cores: int | None = None) -> bool:
    """`cluster` is a number of local workers or a scheduler's address. Return whether any audio was skipped."""
    settings = offline.for_recordings(settings)
    source = open_source(settings)
    offline.check_input(source, settings)
    assert isinstance(source, FileSource | PipeSource)
    if (source.seconds or math.inf) < _CLIP_S and (cores or usable_cores()) > 1:
        _draw_overview.prepare()
    with loading():
        jit.load_compiler()
    report = source.report
    flags = flagged.FlaggedSeconds()
    work = _shared(out, source, settings, flags, cluster) if cluster else _serial(source, settings, flags, cores)
    with work as steps:
        for line in source.describe():
            click.echo(line)
        _warn(report.warnings)
        told = set(report.warnings)
        _work_through(steps, source.seconds, settings)
    _warn(warning for warning in report.warnings if warning not in told)
    if flags:
        click.echo(flagged.describe(flags))
    _summarize(out)
    return report.incomplete


def analyze_each(out: Path, settings: Settings, cores: int | None = None) -> bool:
    """Each file as a stream of its own. Return whether any audio was skipped."""
    clips = Clips(offline.for_recordings(settings))
    offline.check_library(settings)
    with loading():
        jit.load_compiler()
    click.echo(f"Files: {len(clips.paths)}, each analysed alone")
    _work_through(clips.analyse(cores), len(clips.paths), settings)
    _warn(clips.report.warnings)
    _summarize(out, overview=False)
    return clips.report.incomplete


def _work_through(steps: Steps, total: float | None, settings: Settings) -> None:
    if not pipeline.is_compiled():
        click.echo("Compiling for this machine. Only the first run has to, and it may take a minute")
        pipeline.warm_up(settings)
    with Progress() as progress:
        bar = progress.add_task("Analysing", total=total)
        for step in steps:
            progress.advance(bar, step)
        progress.update(bar, total=1, completed=1)


@contextmanager
def _serial(source: Source, settings: Settings, flags: flagged.FlaggedSeconds, cores: int | None) -> Iterator[Steps]:
    made = pipeline.process(source, settings, cores=cores)
    with closing(made), closing(offline.recorded(made, source, settings)) as messages:
        Recorder.check(settings, live=False)
        yield (1.0 for message in flagged.counted(messages, flags) if message.kind == "health")


@contextmanager
def _shared(
    out: Path, source: Source, settings: Settings, flags: flagged.FlaggedSeconds, cluster: int | str
) -> Iterator[Steps]:
    from hydrotone.tools.archive.job import Job
    from hydrotone.tools.archive.workers import connect

    assert isinstance(source, FileSource)
    with connect(cluster) as workers:
        job = Job(out, source, settings, workers)
        if job.finished:
            click.echo(f"Resuming: {job.finished} of {job.chunks} chunks are done")
        if not workers.count():
            click.echo("The scheduler has no workers yet: the job starts when one joins")
        with closing(job.run()) as steps:
            yield steps
        flags.update(job.flagged)


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"hydrotone: {warning}", err=True)


def _summarize(out: Path, overview: bool = True) -> None:
    store = SampledStore(out) if day_files(out) else None
    run = store and store.runs()[-1]
    if not store or not run or "sbl" not in store.kinds(run.run):
        raise UserError("no stretch of the audio is as long as one window: give more audio, or a shorter --window")
    if any(marks := carry_marks(out)):
        click.echo(f"Marks from before: {marks[0]} carried over, and {marks[1]} that fit nothing now kept in marks.csv")
    export(store, "csv", out, overwrite=True)
    if overview:
        _draw_overview(store, run, out / "overview.png")
    runs = [each.run for each in store.runs()]
    tracks = sum(1 for each in runs for _ in store.tracks(each))
    passages = sum(len(store.passages(each)) for each in runs)
    click.echo(f"Tracks: {tracks}. Vessel passages: {passages}. The results are in {out}")
