"""A folder of stored runs, which may still be growing, or have no results yet."""

import math
import time
from pathlib import Path

from hydrotone.stream.core.times import utc_moment
from hydrotone.stream.store.folder import day_files
from hydrotone.stream.store.reader import Run
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.results.stored import StoredResults

_REFRESH_S = 2.0


class StoredFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._store: SampledStore | None = None
        self._streams: dict[str, StoredResults] = {}
        self._stamps: tuple[object, ...] = ()
        self._looked = -math.inf

    def streams(self) -> dict[str, StoredResults]:
        """Runs by name, newest first, or the clips of --each in order. Raises UserError if a file cannot be read."""
        if time.monotonic() - self._looked > _REFRESH_S:
            self._refresh()
            self._looked = time.monotonic()
        return self._streams

    def find(self, run: str, afresh: bool = False) -> StoredResults | None:
        if afresh:
            self._refresh()
        return next((results for results in self.streams().values() if results.run == run), None)

    def _refresh(self) -> None:
        if not self._store and not day_files(self.path):
            return
        store = self._store = self._store or SampledStore(self.path)
        store.refresh()
        if store.stamps() == self._stamps:
            return
        runs, known = store.runs(), {results.run: results for results in self._streams.values()}
        streams = {}
        for number, run in enumerate(runs, 1):
            results = _renewed(store, run, known.get(run.run))
            if results.stamps:  # else it has come since the refresh
                streams[_name(run, number, len(runs))] = results
        are_clips = all("file" in run.settings for run in runs)
        self._streams = streams if are_clips else dict(reversed(streams.items()))
        self._stamps = store.stamps()


def _renewed(store: SampledStore, run: Run, before: StoredResults | None) -> StoredResults:
    """What was read `before` serves until the run's files change."""
    results = before if before and before.stamps == store.stamps(run.run) else StoredResults(store, run)
    if before:
        results.grew_at = time.monotonic() if run.end_s > before.extent_s[1] else before.grew_at
    return results


def _name(run: Run, number: int, runs: int) -> str:
    if file := run.settings.get("file"):
        return str(file)
    if runs == 1:
        return run.stream
    return f"{run.stream}, run {number}: {utc_moment(run.start_utc or run.recorded):%Y-%m-%d %H:%M} UTC"
