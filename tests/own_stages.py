"""Stages as a user would write them, and a way to offer them and the manual's example without pip."""

import os
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from hydrotone.stream.core.kinds import FFT, TONALS
from hydrotone.stream.core.taps import BAND
from hydrotone.stream.stages import Gram, Kind, Stage, StageSpec

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "docs/examples/crowd"


@dataclass
class Excess:
    over_db: np.ndarray
    first_hz: float
    step_hz: float
    beam: int | None


EXCESS = Kind("excess", Excess, Gram("Excess", ("over_db",)))


class ExcessStage(Stage):
    """The FFT over its floor, and the same 10 dB higher as beam 2."""

    def process(self, message):
        fft = message.body
        for beam, gain_db in (None, 0), (2, 10):
            yield message.carrying(
                EXCESS, Excess(fft.level_db - fft.floor_db + gain_db, fft.first_hz, fft.step_hz, beam)
            )


class PrinterStage(Stage):
    def process(self, message):
        print(f"heard until {message.end_s:g} s")


@dataclass
class Fault:
    method: str  # as module:Class.method
    at_s: float
    times: int = 1


class FaultStage(Stage):
    """Makes another stage of its node raise, after that has done its work on the message."""

    def __init__(self, settings, fault):
        owner, _, name = fault.method.rpartition(".")
        owner = resolve_name(owner)
        work = getattr(owner, name)

        def failing(stage, message):
            made = list(work(stage, message))
            if message.end_s >= fault.at_s and fault.times:
                fault.times -= 1
                raise ZeroDivisionError("a made-up fault")
            return made

        setattr(owner, name, failing)


@dataclass
class Hold:
    folder: Path


class HoldStage(Stage):
    """Keeps its node busy with one message while the folder has a file named `hold`."""

    def __init__(self, settings, hold):
        self._folder = hold.folder

    def process(self, message):
        while (self._folder / "hold").exists():
            (self._folder / "held").touch()
            time.sleep(0.01)


excess = StageSpec("excess", ExcessStage, takes=(FFT,), makes=(EXCESS,))
printer = StageSpec("printer", PrinterStage, takes=(TONALS,), makes=())
fault = StageSpec("fault", FaultStage, takes=(), makes=(), node="tonals", options=Fault)
hold = StageSpec("hold", HoldStage, takes=(TONALS,), makes=(), node="tonals", options=Hold)
early = StageSpec("early", Stage, takes=(TONALS,), makes=(), node="source")
late = StageSpec("late", Stage, takes=(BAND,), makes=(), after_join=True)
fed = StageSpec("fed", Stage, takes=(EXCESS,), makes=())
twin = StageSpec("twin", Stage, takes=(TONALS,), makes=(Kind("sbl", Excess),))


def offer(folder):
    """The environment in which these stages are installed."""
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]["hydrotone.stages"]
    points |= {spec.name: f"{__name__}:{spec.name}" for spec in (excess, fault, hold, early, late, twin, fed, printer)}
    info = folder / "own_stages-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: own-stages\nVersion: 1\n")
    (info / "entry_points.txt").write_text("\n".join(["[hydrotone.stages]", *map(" = ".join, points.items())]))
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (folder, EXAMPLE, ROOT)))}
