"""What `run`, `demo` and `node` share: start the nodes, and tell the user what is going on."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from hydrotone.stream.core import system
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.library import Library
from hydrotone.stream.live.child import Child
from hydrotone.stream.live.logs import start_logging
from hydrotone.stream.live.plan import DISPLAY, Plan
from hydrotone.stream.live.reports import NodeReport
from hydrotone.stream.live.supervisor import Supervisor
from hydrotone.stream.live.transport import TAP_QUEUE, Inbox
from hydrotone.stream.live.vitals import Vitals
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.source import source_kind
from hydrotone.stream.store.recorder import Recorder
from hydrotone.tools.display import address

_ENTRIES = {DISPLAY: f"{__name__}:run_display"}  # the other nodes are the stream's own


def run_display(vitals: Vitals) -> None:
    from hydrotone.tools.display.server import serve

    def on_alive() -> None:
        vitals.tick()
        vitals.report.state = "running"

    endpoint = vitals.plan.inboxes.get(DISPLAY)
    serve(vitals.settings, on_alive, Inbox(vitals.network, endpoint, TAP_QUEUE, vitals.reject) if endpoint else None)


def run_stream(settings: Settings, on_page: Callable[[str], None] | None = None) -> None:
    """Run every node of one stream, until a replay without a display is delivered or the user interrupts."""
    settings = _with_store(settings)
    url = _checked_page(settings)
    if settings.library:
        Library(settings.library).check()
    start_logging("supervisor")
    is_deep = system.HAS_SOCKET_FILES and len(tempfile.gettempdir()) >= 70  # a socket's path holds about 100 characters
    with tempfile.TemporaryDirectory(prefix="hydrotone-", dir="/tmp" if is_deep else None) as scratch:
        plan = Plan.private(settings, Path(scratch))
        with Supervisor(plan) as supervisor:
            if not _start_nodes(supervisor, plan, settings):
                return
            _introduce(supervisor.children["source"], settings, url)
            if url and on_page and supervisor.watch(until=lambda: supervisor.children[DISPLAY].has_run):
                on_page(url)
            if supervisor.watch(until=supervisor.is_delivered) and url:
                click.echo(f"The input has ended. The display stays at {url} until you press Ctrl-C.")
                supervisor.watch()
    if supervisor.is_delivered():
        _check_results([child.report for child in supervisor.children.values()])


def run_node(settings: Settings, node: str) -> None:
    """Run one node until the user interrupts, or until a source has delivered its replay."""
    settings = _with_store(settings)
    plan = Plan.networked(settings)
    if node == "display":
        click.echo(f"Display: {_checked_page(settings.model_copy(update={'display': True}))}")
    elif node not in plan.awaited:
        cures = {"recorder": "give --out", "demon": "leave out --no-demon", "rtfm": "leave out --no-rtfm"}
        cure = f"{cures[node]}, for all the nodes of the stream" if node in cures else None
        raise UserError(f"these settings have no {node} node: {cure or 'choose from ' + ', '.join(plan.awaited)}")
    if node == "tonals" and settings.library:
        Library(settings.library).check()
    if node == "recorder":
        Recorder.check(settings, live=_is_unrepeatable(settings))
    start_logging("supervisor")
    with Supervisor(plan) as supervisor:
        child = supervisor.start(node, _ENTRIES.get(node))
        if node == "source" and supervisor.watch(until=lambda: child.report.about):
            _introduce(child, settings, None)
        supervisor.watch(until=supervisor.is_delivered)


def _start_nodes(supervisor: Supervisor, plan: Plan, settings: Settings) -> bool:
    """False if the user interrupts first."""
    for node in plan.awaited:
        if node != "recorder":
            supervisor.start(node, _ENTRIES.get(node))
    source, bus = supervisor.children["source"], supervisor.children["bus"]
    if not supervisor.watch(until=lambda: source.report.about and bus.has_run):
        return False
    if settings.out:  # only now, so that a mistake leaves no folder behind
        Recorder.check(settings, live=_is_unrepeatable(settings))
        supervisor.start("recorder")
    return True


def _check_results(reports: list[NodeReport]) -> None:
    if failed := [stage for report in reports for stage in report.failed]:
        raise UserError(f"the stage {failed[0]} failed, so its results have gaps: see the log above")
    if lost := sum(report.rejected for report in reports):
        raise UserError(f"{lost} messages could not be processed, so the results have gaps: see the log above")


def _is_unrepeatable(settings: Settings) -> bool:
    return bool(settings.source) and source_kind(settings) not in ("files", "demo")


def _with_store(settings: Settings) -> Settings:
    if _is_unrepeatable(settings) and not settings.out:
        return settings.model_copy(update={"out": Path(settings.name)})
    return settings


def _checked_page(settings: Settings) -> str | None:
    if not settings.display:
        return None
    address.check(settings)
    return address.page_url(settings)


def _introduce(source: Child, settings: Settings, url: str | None) -> None:
    about = source.report.about
    assert about
    assert about.band_hz
    for line in about.source:
        click.echo(line)
    click.echo(f"Band:    {about.band_hz[0]:g} to {about.band_hz[1]:g} Hz")
    click.echo(f"Results: {settings.publish}, as stream {settings.name!r}")
    if settings.out:
        click.echo(f"Store:   {settings.out}")
    if url:
        click.echo(f"Display: {url}")
    if source.memo["compiling"]:
        click.echo("Compiling for this machine, once. It takes up to a minute, or several on a small board.")
