"""How long a user waits for the shortest commands."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from hydrotone.tools.bench.parts.harness import Table, median_seconds
from hydrotone.tools.bench.parts.offline import write_traffic
from hydrotone.tools.bench.parts.system import HYDROTONE


def run(out: Path, quick: bool) -> list[Table]:
    analyze = ["analyze", "clip.wav", "--out", "out", "--overwrite"]
    calls = {
        "`--help`": ["--help"],
        "`analyze` on a 10 s clip": analyze,
        "The same with `--cores 1`": [*analyze, "--cores", "1"],
    }
    with tempfile.TemporaryDirectory(dir=out) as folder:
        write_traffic(Path(folder, "clip.wav"), 10, 48_000)
        call = partial(subprocess.run, cwd=folder, capture_output=True, check=True)
        jobs = [partial(call, [*HYDROTONE, *arguments]) for arguments in calls.values()]
        seconds = median_seconds(*jobs, rounds=1 if quick else 5)
    return [Table("Whole commands, once compiled", ("Command", "Seconds"), list(zip(calls, seconds, strict=True)))]
