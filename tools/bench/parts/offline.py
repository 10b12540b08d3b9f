"""What the benchmarks of `analyze` share."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.simulate import Sea, demo_ships, ring_array
from hydrotone.tools.bench.parts.system import running

RATE = 4000
_BLOCK_S = 10
_ONE_HYDROPHONE = ring_array(1)


def write_traffic(path: Path, seconds: int, rate: int = RATE, positions: RealArray = _ONE_HYDROPHONE) -> Path:
    """Simulated ships, as hydrophones at these `positions` hear them."""
    sea = Sea(rate, positions, demo_ships())
    with soundfile.SoundFile(path, "w", rate, len(positions), "PCM_24") as file:
        for _ in range(seconds // _BLOCK_S):
            file.write(np.clip(sea.read(_BLOCK_S * rate), -1, 1))
    return path


def repeated_traffic(folder: Path, seconds: int, count: int) -> list[Path]:
    """So many files of the same audio, which take the room of one."""
    files = [folder / f"traffic{number}.wav" for number in range(count)]
    write_traffic(files[0], seconds)
    for copy in files[1:]:
        copy.hardlink_to(files[0])
    return files


def write_array(path: Path, positions: RealArray) -> Path:
    np.savetxt(path, positions, delimiter=",", header="x,y,z", comments="")
    return path


def measure_analyze(*arguments: object) -> tuple[float, float]:
    """The command's seconds from start to exit, and the peak resident MB of its processes together."""
    began, peak_bytes = time.perf_counter(), 0
    with running("analyze", *arguments, "--overwrite") as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in (process, *process.children())))
            time.sleep(0.1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - began, peak_bytes / 1e6
