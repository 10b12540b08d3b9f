"""All that a page can have done: the answers to its questions, and its marks, audio and pictures."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.marks import FILE_NAME, Marks
from hydrotone.stream.store.sampled import stamp_of
from hydrotone.tools.display.answers import answer
from hydrotone.tools.display.feed import Feed
from hydrotone.tools.display.questions import Marking, Order, Question
from hydrotone.tools.results.base import Results
from hydrotone.tools.results.folder import StoredFolder
from hydrotone.tools.results.stored import StoredResults
from hydrotone.tools.review.marking import put_mark

if TYPE_CHECKING:
    from hydrotone.tools.display.sound.clips import Listener

LIBRARY_NAME = "library.sqlite"  # in the folder of results, if no library is named


@dataclass
class Desk:
    """A live display has a `feed`, and a `folder` if its stream is stored. `view` has only the folder."""

    settings: Settings
    folder: StoredFolder | None
    feed: Feed | None = None
    library: Path | None = None
    recordings: Path | None = None  # where the input files are now

    def answer(self, question: Question) -> dict[str, Any]:
        try:
            reply = answer(question if self.feed else question.model_copy(update={"stays": True}), self._streams())
            if "tracks" in reply:
                reply |= {"is_stored": bool(self.folder), "marks": self._marks(reply["run"])}
        except UserError as error:
            reply = answer(question, {}) | {"fault": str(error)}
        return reply | {"is_live": bool(self.feed)}

    def results(self, order: Order) -> Results:
        streams = self._streams()
        for results in (streams.get(order.stream), *streams.values()):
            if results and results.run == order.run:
                return results
        raise UserError("that run is no longer shown here")

    def stored(self, order: Order) -> StoredResults:
        """The run as it is on disk now."""
        results = self.folder and self.folder.find(order.run, afresh=True)
        if not results:
            raise UserError("this run is not stored here: that needs a display that was started with its --out")
        return results

    def mark(self, order: Marking) -> dict[str, Any]:
        put_mark(self.stored(order).store, order.run, order.subject, order.number, order.mark, order.label, order.note)
        return self._marks(order.run)

    def library_of(self, results: StoredResults) -> Path:
        """The one that this display was given, else the run's own if it is still there."""
        own = results.settings.get("library")
        return self.library or (Path(own) if own and Path(own).is_file() else results.store.folder / LIBRARY_NAME)

    def listener(self, order: Order) -> "Listener":
        from hydrotone.tools.display.sound.finding import listener_for  # loads SciPy

        recent = [each for each in self.feed.sounds.values() if each.run == order.run] if self.feed else []
        stored = self.folder.find(order.run) if self.folder else None
        return listener_for(self.settings, recent, stored, self._moved)

    def _streams(self) -> Mapping[str, Results]:
        if not self.feed:
            return self.folder.streams() if self.folder else {}
        streams: dict[str, Results] = dict(self.feed.streams)
        for name, live in streams.items():
            if self.folder and not live.grams and live.health()["state"] == "ended":  # it was over before this began
                with suppress(UserError):
                    streams[name] = self.folder.find(live.run) or live
        return streams

    def _marks(self, run: str) -> dict[str, Any]:
        return _marks(self.folder.path, run, stamp_of(self.folder.path / FILE_NAME)) if self.folder else {}

    @cached_property
    def _moved(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self.recordings.rglob("*") if self.recordings else ():
            found[path.name].append(path)
        return dict(found)


@lru_cache(maxsize=8)
def _marks(folder: Path, run: str, _: Hashable) -> dict[str, Any]:
    """The last argument changes with the file."""
    marks = Marks(folder).read(run)
    return {
        f"{each.subject} {each.number}": {"mark": each.mark, "label": each.label, "note": each.note} for each in marks
    }
