"""The node that reads the audio and makes the taps."""

import logging
import secrets
import time
from collections.abc import Iterator
from dataclasses import replace

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import End
from hydrotone.stream.inputs.sources.base import Block, Source
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.inputs.sources.opening import open_source
from hydrotone.stream.inputs.sources.replay import paced
from hydrotone.stream.live.plan import DISPLAY
from hydrotone.stream.live.reports import REPORT_S, About
from hydrotone.stream.live.transport import Outbox
from hydrotone.stream.live.vitals import Vitals
from hydrotone.stream.settings import SECRETS
from hydrotone.stream.settings.source import source_kind
from hydrotone.stream.stages.flow import Flow
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.stages.registry import SOURCE

log = logging.getLogger(__name__)

LIVE_PATIENCE_S = 1.0  # for a word from the bus
REMINDER_S = 5.0


def run(vitals: Vitals) -> None:
    settings, report = vitals.settings, vitals.report
    report.run = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(3)}"
    report.awaited = vitals.plan.awaited
    # A wrong file or device is refused without waiting for Numba. After a restart, the wait may be for the device.
    source = None if report.restarts else open_source(settings, vitals.memo)
    from hydrotone.stream.stages.pipeline import is_compiled, warm_up
    from hydrotone.stream.stages.taps import Taps

    source = source or _reopen(vitals)
    taps = Taps(settings, source.rate, source.channels, report.run, with_wave=DISPLAY in vitals.plan.inboxes)
    taps.check_length(source.seconds)
    taps.warn()
    vitals.memo["compiling"] = not is_compiled()
    report.about = About(
        source=source.describe(),
        settings=settings.model_dump(mode="json", exclude=SECRETS),
        rate_hz=source.rate,
        band_hz=taps.band_hz,
        filter_delay_s=taps.delay_s,
    )
    warm_up(settings, ["source"])
    flow = Flow(Graph(settings).nodes.get(SOURCE, []), vitals.fail)
    outbox = Outbox(vitals.network, vitals.plan, "source", vitals.shed, lambda: vitals.tick() or True)
    _await_others(vitals, source.live)
    vitals.ready()

    samples = 0
    for block in _blocks(vitals, source):
        vitals.warn(source.warnings)
        if len(block.samples):
            outbox.send(flow.through(taps.push(replace(block, captured=block.captured or time.time()))))
            samples += len(block.samples)
            vitals.memo["reached"] = block.index + len(block.samples)
        if not vitals.tick():
            break
    else:
        if not report.restarts:
            taps.check_length(samples / source.rate)
        vitals.warn(source.warnings)
        vitals.memo["exhausted"] = True
    last = taps.finish()
    outbox.send(flow.through(last))
    _deliver_end(vitals, outbox, last[-1])


def _reopen(vitals: Vitals) -> Source:
    """A device that was there before is not a mistake but an outage."""
    while True:
        try:
            return open_source(vitals.settings, vitals.memo)
        except UserError as error:
            if source_kind(vitals.settings) != "device":
                raise
            vitals.warn([str(error)])
            vitals.tick()
            time.sleep(0.5)


def _await_others(vitals: Vitals, live: bool) -> None:
    began, said = time.monotonic(), ""
    while vitals.tick():
        waited_s = time.monotonic() - began
        nodes = _starting_nodes(vitals, waited_s) if live else _absent_nodes(vitals)
        missing = ", ".join(nodes) or ("" if live else _absent_subscribers(vitals))
        if not missing:
            return
        if missing != said and (waited_s > REMINDER_S or not nodes):  # nodes usually come by themselves
            log.info("waiting for %s", missing)
            said = missing
        time.sleep(REPORT_S / 5)


def _starting_nodes(vitals: Vitals, waited_s: float) -> list[str]:
    """A live input waits only for these, and not at all once it has been restarted."""
    if not vitals.roll:
        return ["bus"] if waited_s < LIVE_PATIENCE_S else []
    starting = (node for node in vitals.plan.awaited if vitals.roll.states.get(node) == "starting")
    return [] if vitals.report.restarts else [node for node in starting if node != SOURCE]


def _absent_nodes(vitals: Vitals) -> list[str]:
    """A replay waits for every node."""
    states = vitals.roll.states if vitals.roll else {}
    return [node for node in vitals.plan.awaited if node != SOURCE and states.get(node) != "running"]


def _absent_subscribers(vitals: Vitals) -> str:
    wanted = 0 if vitals.report.restarts else vitals.settings.wait_for
    joined = vitals.roll.subscribers if vitals.roll else 0
    return f"subscribers ({joined} of {wanted} have joined)" if joined < wanted else ""


def _blocks(vitals: Vitals, source: Source) -> Iterator[Block]:
    settings, kind = vitals.settings, source_kind(vitals.settings)
    if isinstance(source, FileSource) and not settings.loop and "reached" in vitals.memo:
        source = source.cut(vitals.memo["reached"], source.span[1])  # a restarted replay goes on where it was
    replayed = kind in ("files", "demo") or (kind == "pipe" and "speed" in settings.model_fields_set)
    if replayed and settings.speed != "max":
        return paced(source.blocks(), source.rate, settings.speed)
    return source.blocks()


def _deliver_end(vitals: Vitals, outbox: Outbox, end: Message[End]) -> None:
    """Repeat the end until every node has dealt with it, since a node that restarts now would never hear of it."""
    nodes = vitals.plan.inboxes.keys() - {DISPLAY}
    while not vitals.roll or any(vitals.roll.states.get(node) != "ended" for node in nodes):
        outbox.send_end(end)
        vitals.tick()
        time.sleep(REPORT_S)
    vitals.report.state = "ended"
