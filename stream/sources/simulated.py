"""The demo's source: endless simulated traffic past a ring of hydrophones."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from hydrotone.algorithms.simulate import Sea, demo_ships, ring_array
from hydrotone.stream.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.sources.base import Block

DEMO_RATE = 16_000
DEMO_CHANNELS = 8
_BLOCK_S = 0.05


class SimulatedSource:
    """It makes audio as fast as it is read, so it is paced like a replay."""

    rate = float(DEMO_RATE)
    channels = DEMO_CHANNELS
    seconds = None
    live = False

    def __init__(self, settings: Settings) -> None:
        if settings.rate not in (None, self.rate) or settings.input_channels not in (None, self.channels):
            raise UserError(
                f"the demo has {self.channels} channels at {self.rate:g} Hz: leave out --rate and --input-channels,"
                " or make another scene with `hydrotone simulate`"
            )

    def describe(self) -> list[str]:
        return [f"Simulated ships passing a ring of {self.channels} hydrophones, at {self.rate:g} Hz"]

    def blocks(self) -> Iterator[Block]:
        sea = Sea(self.rate, ring_array(self.channels), demo_ships())
        size = round(_BLOCK_S * self.rate)
        for index in count(0, size):
            yield Block(sea.read(size), index)


def write_demo_array(path: Path, channels: int = DEMO_CHANNELS) -> None:
    """Write the simulated sensors' positions, for `--array`."""
    np.savetxt(path, ring_array(channels), fmt="%.3f", delimiter=",", header="x,y,z", comments="")
