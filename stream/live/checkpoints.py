"""What a processing node leaves for its successor, so that every start gets its end."""

import hashlib
import logging
import pickle
import socket
from dataclasses import dataclass
from pathlib import Path

from hydrotone.stream.core import system
from hydrotone.stream.core.kinds import AnyEvent
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import End
from hydrotone.stream.live.vitals import Vitals
from hydrotone.stream.stages.flow import Memories

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    end: Message[End]  # for the run, at the time that was reached
    memories: Memories
    events: tuple[Message[AnyEvent], ...]  # the latest, which may not have got out; the bus and the store drop repeats


class Checkpoints:
    """The supervisor holds the last one. A node that is started alone may lose that too, so it keeps a file."""

    def __init__(self, vitals: Vitals) -> None:
        self._vitals = vitals
        self._path = None if vitals.plan.scratch else _private_path(vitals.plan.inboxes[vitals.report.node])

    def keep(self, checkpoint: Checkpoint) -> None:
        self._vitals.keep("checkpoint", checkpoint)
        if self._path and (checkpoint.memories or checkpoint.events):
            unfinished = self._path.with_suffix(".unfinished")
            try:
                unfinished.write_bytes(pickle.dumps(checkpoint))
                unfinished.replace(self._path)
            except OSError as error:
                log.warning("cannot keep a checkpoint in %s: %s", self._path, error.strerror)

    def inherited(self) -> Checkpoint | None:
        """From the last life of this node under the same supervisor."""
        return self._vitals.memo.get("checkpoint")

    def saved(self, run: str) -> Checkpoint | None:
        """One of another run may be months old, and is not used."""
        try:
            checkpoint: Checkpoint | None = pickle.loads(self._path.read_bytes()) if self._path else None
            return checkpoint if checkpoint and checkpoint.end.run == run else None
        except Exception:  # there is none, or it is of another release
            return None


def _private_path(inbox: str) -> Path | None:
    """Loading a pickle runs code, so nobody else may be able to write in its folder."""
    try:
        folder = system.own_folder("RUNTIME_DIRECTORY")
    except OSError as error:
        log.warning("cannot keep checkpoints in %s: %s", error.filename, error.strerror)
        return None
    # Several hosts may share a home folder.
    return folder / f"checkpoint-{hashlib.sha256(f'{socket.gethostname()} {inbox}'.encode()).hexdigest()[:16]}"
