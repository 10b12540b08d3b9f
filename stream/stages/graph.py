"""The stages that some settings call for, and what follows from their declarations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import Kind
from hydrotone.stream.core.kinds import EVENTS, TONALS
from hydrotone.stream.core.taps import TAPS, WAVE
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage, StageSpec
from hydrotone.stream.stages.registry import BUILT_IN, BUILT_IN_KINDS, CARRIED, find_kind, installed, kinds_made

_OTHER_NODES = ("bus", "recorder", "display")
_OTHER_NAMES = (
    "detections",
    "marks",
    "vessels",
    "presence",
    "report",
    "roll",
)  # of tables, and of what nodes say to the bus


@dataclass(frozen=True)
class Step:
    """A stage's declaration, worked out for some settings."""

    spec: StageSpec
    settings: Settings
    options: object
    node: str
    takes: frozenset[str]
    makes: frozenset[str]
    lead_in_s: float  # with that of the stages before it
    after_join: bool  # also if it takes from a stage that is

    def build(self) -> Stage:
        factory = resolve_name(self.spec.factory) if isinstance(self.spec.factory, str) else self.spec.factory
        stage: Stage = factory(self.settings, self.options) if self.spec.options else factory(self.settings)
        return stage


class Graph:
    """No step takes from one that stands after it. Raises UserError if a user's stage does not fit."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        own = [_checked(installed(name)) for name in settings.stages]
        self.kinds = BUILT_IN_KINDS | kinds_made(own)
        self.steps: list[Step] = []
        for spec in (*BUILT_IN, *own):
            if spec.wanted(settings):
                self.steps.append(self._step(spec))

    @property
    def nodes(self) -> dict[str, list[Step]]:
        return {step.node: [other for other in self.steps if other.node == step.node] for step in self.steps}

    @property
    def taken(self) -> set[str]:
        """The kinds that a stage or the recording of audio needs."""
        return {kind for step in self.steps for kind in step.takes}.union([WAVE.name] * self._settings.record_audio)

    @property
    def lead_in_s(self) -> float:
        """How early a chunk of an archive begins."""
        return max(step.lead_in_s for step in self.steps if not step.after_join)

    def _step(self, spec: StageSpec) -> Step:
        settings = self._settings
        takes = _names(spec.takes(settings) if callable(spec.takes) else spec.takes)
        if unmade := takes.difference(_names(TAPS), *(step.makes for step in self.steps)):
            raise UserError(
                f"the stage {spec.name} takes {min(unmade)}, which no stage before it makes with these settings: "
                "switch that one on, or name it earlier in --stages"
            )
        feeding = [step for step in self.steps if step.makes & takes]
        own_s = spec.lead_in_s(settings) if callable(spec.lead_in_s) else spec.lead_in_s
        lead_in_s = own_s + max((step.lead_in_s for step in feeding), default=0)
        after_join = spec.after_join or any(step.after_join for step in feeding)
        joined = _names((TONALS, EVENTS)).union(CARRIED, *(step.makes for step in self.steps if step.after_join))
        if after_join and takes - joined:
            raise UserError(f"the stage {spec.name} runs after the join, where there is no {min(takes - joined)}")
        node = spec.node or spec.name
        if node in self._upstream({step.node for step in feeding} - {node}):
            raise UserError(f"the stage {spec.name} takes from a node that {node} feeds: give it a node of its own")
        return Step(spec, settings, _options(spec, settings), node, takes, _names(spec.makes), lead_in_s, after_join)

    def _upstream(self, nodes: set[str]) -> Iterator[str]:
        """The nodes that feed these, at any remove."""
        for node in nodes:
            taken = {kind for step in self.nodes[node] for kind in step.takes}
            feeding = {"source", *(step.node for step in self.steps if step.makes & taken)} - {node}
            yield from feeding
            yield from self._upstream(feeding & self.nodes.keys())


def _names(kinds: Iterable[Kind[Any]]) -> frozenset[str]:
    return frozenset(kind.name for kind in kinds)


def _checked(spec: StageSpec) -> StageSpec:
    node = spec.node or spec.name
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,19}", node) or node in _OTHER_NODES:
        raise UserError(f"the stage {spec.name} cannot run in a node named {node!r}: give it another `node`")
    if any(spec.name == other.name for other in BUILT_IN):
        raise UserError(f"a built-in stage is named {spec.name} too: rename yours")
    for kind in spec.makes:
        if kind.name in (*BUILT_IN_KINDS, *_OTHER_NAMES) or find_kind(kind.name) is not kind:
            raise UserError(f"the stage {spec.name} makes {kind.name}, a name that is taken: rename that kind")
    return spec


def _options(spec: StageSpec, settings: Settings) -> object:
    given = settings.stages.get(spec.name, {})
    if not spec.options:
        if given:
            raise UserError(f"the stage {spec.name} has no settings: leave out {', '.join(given)}")
        return None
    in_a_tuple: Any = tuple[spec.options]  # type: ignore[name-defined]  # a bare dataclass takes no configuration
    try:
        return TypeAdapter(in_a_tuple, config=ConfigDict(extra="forbid")).validate_python((given,))[0]
    except ValidationError as error:
        fault = error.errors()[0]
        setting = ".".join(map(str, (spec.name, *fault["loc"][1:])))
        cause = "it has no such setting" if fault["type"] == "unexpected_keyword_argument" else fault["msg"]
        raise UserError(f"--stages {setting}: {cause}") from None
