import click

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.analysis import AnalysisSettings
from hydrotone.stream.settings.recordings import InputSettings
from hydrotone.stream.settings.source import source_kind
from hydrotone.stream.settings.storage import StorageSettings
from hydrotone.tools.analysis.starting import loading
from hydrotone.tools.options import settings_options

SKIPPED_STATUS = 3


@click.command("analyze")
@click.argument("source", metavar="FILE_OR_FOLDER...", nargs=-1)
@settings_options(StorageSettings, AnalysisSettings, InputSettings)
@click.option("--each", is_flag=True, help="Treat each file as a stream of its own; the tables get a column `file`.")
@click.option("--cores", type=click.IntRange(1), help="Use this many cores, with the same results.  [default: all]")
@click.option("--workers", type=click.IntRange(1, 256), help="Share the work among this many processes; can resume.")
@click.option("--scheduler", metavar="ADDRESS", help="Share the work on this Dask cluster; can resume.")
def command(settings: Settings, each: bool, cores: int | None, workers: int | None, scheduler: str | None) -> int:
    """Analyse recordings as fast as the machine allows.

    The --out folder gets detections.csv, tracks.csv, vessels.csv and other tables, overview.png, and the store that
    `view` and `export` read. The exit status is 3 if some audio had to be skipped.
    """
    kind, cluster = source_kind(settings), workers or scheduler
    if kind not in ("files", "pipe"):
        raise UserError(f"{settings.source[0]} is a live input, and analyze takes recordings: use `hydrotone run`")
    if settings.out is None:
        raise UserError("no folder for the results is given: add --out DIR")
    if workers and scheduler:
        raise UserError("give either --workers, for this machine, or --scheduler, for a cluster")
    if cores and cluster:
        raise UserError("each worker uses one core: leave out --cores")
    if cluster and (kind == "pipe" or settings.record_audio):
        raise UserError("standard input and --record-audio need one process: leave out --workers and --scheduler")
    if each and (kind == "pipe" or cluster or settings.record_audio or settings.join != "auto"):
        raise UserError("--each takes files one by one: leave out -, --workers, --scheduler, --record-audio and --join")

    with loading():
        from hydrotone.tools.analysis.work import analyze_each, analyze_into

    if each:
        skipped = analyze_each(settings.out, settings, cores)
    else:
        skipped = analyze_into(settings.out, settings, cluster, cores)
    return SKIPPED_STATUS if skipped else 0
