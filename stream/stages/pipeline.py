"""The source and every stage joined in one flow, with no socket."""

import tempfile
import uuid
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from hydrotone.algorithms.detect.refine import refine
from hydrotone.algorithms.jit import cache_mark
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.sources.base import Block, Source
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.ahead import Ahead, usable_cores
from hydrotone.stream.stages.flow import Flow
from hydrotone.stream.stages.graph import Graph, Step
from hydrotone.stream.stages.registry import MAIN
from hydrotone.stream.stages.taps import Taps

# Hz of band times windows. Another process takes a second to start, which three minutes of the default band repay.
_WORK_TO_SHARE = 1000 * 180 * 20


def process(
    source: Source, settings: Settings, run: str | None = None, chunk: bool = False, cores: int | None = 1
) -> Generator[Message[Any], None, None]:
    """Every tap and result of `source`. Settings that do not suit it raise `UserError` at once.

    For a `chunk` of an archive, the stages that run after the join are left out. The messages are the same on any
    number of `cores`. None stands for all, if the audio is long enough to gain by them.
    """
    taps = Taps(settings, source.rate, source.channels, run or uuid.uuid4().hex[:12])
    if cores is None:
        work = (taps.band_hz[1] - taps.band_hz[0]) * (source.seconds or 0) / settings.stride
        cores = usable_cores() if work >= _WORK_TO_SHARE else 1
    ahead = Ahead([step for step in Graph(settings).steps if not (chunk and step.after_join)], cores)
    flow = Flow(ahead.steps)

    def blocks() -> Iterator[list[Message[Any]]]:
        yield from map(taps.push, source.blocks())
        yield taps.finish()

    def messages() -> Generator[Message[Any], None, None]:
        with closing(ahead.feed(blocks())) as fed:
            yield from flow.through(fed)

    return messages()


def is_compiled() -> bool:
    """False before the first `warm_up` of this release, which has to compile the kernels."""
    return cache_mark(refine).exists()


def warm_up(settings: Settings, node_names: Collection[str] | None = None) -> None:
    """Compile or load the kernels of the source and of these nodes (by default all), before audio has to wait.

    Users' stages are left out: they would take the made-up audio for real.
    """
    # A short window lets the long lane get as far as following lines. The band takes two sub-bands, mixed twice.
    sample = Settings(band=(1000, 2100), window=0.125, rtfm=settings.rtfm, rtfm_resolution=2, demon=settings.demon)
    has_detector = node_names is None or MAIN in node_names
    with tempfile.TemporaryDirectory() as folder:
        if settings.array and has_detector:  # RTFM has the same kernels without an array
            sample = sample.model_copy(update={"array": Path(folder, "array.csv")})
            Path(folder, "array.csv").write_text("x,y,z\n0,0,0\n0.3,0,0\n0.6,0,0\n")
        _run_briefly(sample, node_names)
    if has_detector and not is_compiled():  # the mark may be another user's
        cache_mark(refine).touch()


def _run_briefly(sample: Settings, node_names: Collection[str] | None) -> None:
    rate, seconds = 8000, 3
    needed: list[Step] = []
    for step in reversed(Graph(sample).steps):
        if node_names is None or step.node in node_names or any(step.makes & later.takes for later in needed):
            needed.insert(0, step)
    noise = np.random.default_rng(0).normal(0, 0.01, (rate * seconds, 3))
    harmonics = np.sin(2 * np.pi / rate * np.outer(np.arange(len(noise)), [1100, 1200, 1300, 1400]))
    audio = noise + 0.01 * harmonics.sum(axis=1, keepdims=True)
    flow = Flow(needed)
    for tap in Taps(sample, rate, audio.shape[1], "warm-up").push(Block(audio.astype(np.float32), 0)):
        flow.push(tap)
