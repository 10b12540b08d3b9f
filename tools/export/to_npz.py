"""Each waterfall as a NumPy .npz file."""

from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.waterfalls import Waterfall, waterfall_name
from hydrotone.tools.export.tables import numbered_runs

PART_BYTES = 300_000_000  # a longer waterfall goes on in further files, so that each fits in memory


def write(store: Store, folder: Path) -> None:
    for prefix, run in numbered_runs(store):
        waterfalls = [(kind, beam) for kind in store.kinds(run.run) for beam in store.beams(run.run, kind)]
        for kind, beam in waterfalls:
            rows, name = store.rows(run.run, kind, beam=beam), waterfall_name(kind, beam)
            for part, first in enumerate(rows, 1):
                waterfall = Waterfall.stack(chain([first], islice(rows, PART_BYTES // first.levels_db.nbytes)))
                assert waterfall
                arrays: dict[str, Any] = waterfall.arrays()
                if "reference" in first.details:
                    arrays["reference"] = first.details["reference"]
                np.savez(folder / f"{prefix}{name}{f'-part{part}' if part > 1 else ''}.npz", **arrays)
