"""Every stage: those built in, and those that other packages offer."""

import logging
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import Kind
from hydrotone.stream.core.kinds import (
    BEAMS,
    BEARINGS,
    DEMON,
    EVENTS,
    FFT,
    LOFAR,
    PASSAGES,
    RTFM,
    SBL,
    SOURCE_DEMON,
    SOURCES,
    STATUS,
    TONALS,
)
from hydrotone.stream.core.taps import BAND, ENVELOPE, TAPS, WAVE
from hydrotone.stream.stages import levels
from hydrotone.stream.stages.base import StageSpec
from hydrotone.stream.stages.between import (
    BEAM,
    CANDIDATES,
    GROUPED,
    LOCATED,
    RHYTHM,
    SOURCE_ENVELOPE,
    SURVEYED,
    TRACKS,
)

log = logging.getLogger(__name__)

GROUP = "hydrotone.stages"
SOURCE, MAIN = "source", "tonals"  # the node that makes the taps, and the one that is the last to shed work
CARRIED = {kind.name: kind for kind in (RHYTHM, SOURCES)}  # a chunk of an archive hands these on to the join, whole


def _stage(name: str, class_name: str, node: str = MAIN, **declared: Any) -> StageSpec:
    return StageSpec(name, f"{__package__}.{name}:{class_name}", node=node, **declared)


# None takes from one that stands after it.
BUILT_IN = (
    levels.STAGE,
    _stage(
        "candidates",
        "CandidateStage",
        takes=(BAND,),
        makes=(SBL, FFT, LOFAR, CANDIDATES, SURVEYED, EVENTS),
        # Time to prove the faintest line, and as long as a track keeps its number through a fade.
        lead_in_s=lambda settings: max(600 * settings.window, 30) + 2 * settings.integration,
    ),
    _stage(
        "surveys",
        "SurveyStage",
        takes=(SURVEYED,),
        makes=(BEAMS, SOURCES, SOURCE_ENVELOPE),
        wanted=lambda settings: settings.array,
    ),
    _stage("tracks", "TrackStage", takes=(CANDIDATES,), makes=(TRACKS,)),
    _stage("track_events", "TrackEventStage", takes=(TRACKS,), makes=(EVENTS,)),
    _stage(
        "directions",
        "DirectionStage",
        takes=(TRACKS,),
        makes=(BEARINGS, LOCATED),
        wanted=lambda settings: settings.array,
    ),
    _stage(
        "families", "FamilyStage", takes=lambda settings: (LOCATED if settings.array else TRACKS,), makes=(GROUPED,)
    ),
    _stage("tonals", "TonalStage", takes=(GROUPED,), makes=(TONALS,)),
    _stage(
        "rhythms",
        "RhythmStage",
        takes=lambda settings: (ENVELOPE, SOURCE_ENVELOPE) if settings.array else (ENVELOPE,),
        makes=(RHYTHM,),
        wanted=lambda settings: settings.demon,
        lead_in_s=24,
    ),
    _stage(
        "vessels",
        "VesselStage",
        takes=lambda settings: (TONALS, *[RHYTHM] * settings.demon, *[SOURCES] * bool(settings.array)),
        makes=(EVENTS, PASSAGES),
        after_join=True,
    ),
    _stage("ending", "EndingStage", takes=(), makes=(EVENTS,), after_join=True),
    _stage(
        "beam",
        "BeamStage",
        takes=(WAVE, TONALS),
        makes=(BEAM,),
        wanted=lambda settings: settings.rtfm and settings.array,
    ),
    _stage(
        "demon",
        "DemonStage",
        node="demon",
        takes=(ENVELOPE,),
        makes=(DEMON,),
        wanted=lambda settings: settings.demon,
        lead_in_s=24,  # the envelope behind a spectrum
    ),
    _stage(
        "source_demon",
        "SourceDemonStage",
        node="demon",
        takes=(SOURCE_ENVELOPE,),
        makes=(SOURCE_DEMON,),
        wanted=lambda settings: settings.demon and settings.array,
        lead_in_s=24,
    ),
    _stage(
        "rtfm",
        "RtfmStage",
        node="rtfm",
        takes=lambda settings: (BEAM if settings.array else WAVE,),
        makes=(RTFM,),
        wanted=lambda settings: settings.rtfm,
        lead_in_s=lambda settings: 15 / settings.rtfm_resolution,  # three times the memory of its floor
    ),
)
NODES_WITH_KERNELS = (MAIN, "rtfm")


def kinds_made(specs: Iterable[StageSpec]) -> dict[str, Kind[Any]]:
    return {kind.name: kind for spec in specs for kind in spec.makes}


BUILT_IN_KINDS: dict[str, Kind[Any]] = {kind.name: kind for kind in TAPS} | kinds_made(BUILT_IN) | {"status": STATUS}


@cache
def installed(name: str) -> StageSpec:
    """The stage that a package registers under this name."""
    offered = entry_points(group=GROUP)
    if name not in offered.names:
        others = f"choose from {', '.join(sorted(offered.names))}" if offered else "install its package"
        raise UserError(f"--stages: no stage named {name!r} is installed: {others}")
    try:
        spec = offered[name].load()
    except Exception as error:
        raise UserError(f"the stage {name} does not load from {offered[name].value}: {error!r}") from error
    if not isinstance(spec, StageSpec) or spec.name != name:
        raise UserError(f"{offered[name].value} is not a StageSpec named {name!r}: correct the package's entry point")
    return spec


def find_kind(name: str) -> Kind[Any] | None:
    """Other packages are loaded only for a name that is not built in."""
    return BUILT_IN_KINDS.get(name) or all_kinds().get(name)


@cache
def all_kinds() -> dict[str, Kind[Any]]:
    """Also those of stages that are not switched on here, since one bus or display may serve several streams."""
    specs = []
    for name in sorted(entry_points(group=GROUP).names):
        try:
            specs.append(installed(name))
        except UserError as error:
            log.warning("%s", error)
    return BUILT_IN_KINDS | {name: kind for name, kind in kinds_made(specs).items() if name not in BUILT_IN_KINDS}
