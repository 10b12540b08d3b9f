"""Stages that work ahead on other cores.

What a stage makes of taps alone depends on nothing else in the run. So another process can work it out some blocks
early, and the flow gets the same messages in the same order as if the stage ran in its own.
"""

import multiprocessing
import os
import pickle
import sys
import traceback
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from threadpoolctl import threadpool_limits

from hydrotone.stream.core import system
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import AUDIO, END, TAPS, End
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.graph import Graph, Step
from hydrotone.stream.stages.registry import BUILT_IN, MAIN

Messages = list[Message[Any]]

_BLOCKS_AHEAD = 8  # the store writes in bursts, every five blocks of one channel
_SMALL_TAPS = {kind.name for kind in TAPS if kind is not AUDIO}


def usable_cores() -> int:
    """One in a program that has no interpreter to start, and in a worker of the caller's, who shares the cores out."""
    is_python = Path(sys.executable or "").name.lower().startswith("python") and not hasattr(sys, "frozen")
    if not is_python or multiprocessing.parent_process():
        return 1
    return system.allowed_cores()


class Ahead:
    """Moves what it can of `steps` to other processes. Run `self.steps` on the messages that `feed` gives.

    The detector is half the work, and has a process to itself. With two cores the other lanes share a second one,
    which fills the time that is left on either. Users' stages stay, since they may count on the caller's state.
    """

    def __init__(self, steps: Sequence[Step], cores: int) -> None:
        free = [step for step in steps if step.spec in BUILT_IN and step.takes and step.takes <= _SMALL_TAPS]
        free.sort(key=lambda step: step.node != MAIN)
        groups = [*([step] for step in free[: cores - 1]), free[cores - 1 :]] if cores > 1 else []
        self._workers = [_Worker(group) for group in groups if group]
        stand_ins = {step.spec.name: worker.stand_in(step) for worker in self._workers for step in worker.steps}
        self.steps = [stand_ins.get(step.spec.name, step) for step in steps]

    def feed(self, blocks: Iterable[Messages]) -> Generator[Message[Any], None, None]:
        """The taps of each block, once the workers have had their start. These end when this is closed."""
        waiting: deque[Messages] = deque()
        with ExitStack() as running:
            for worker in self._workers:
                running.enter_context(closing(worker.start()))
            failure = None
            try:
                for taps in blocks:
                    for worker in self._workers:
                        worker.send(taps)
                    waiting.append(taps)
                    if len(waiting) > _BLOCKS_AHEAD or not self._workers:
                        yield from waiting.popleft()
            except Exception as error:  # what was read before the input failed is still analysed
                failure = error
            for taps in waiting:
                yield from taps
            if failure:
                raise failure


class _Worker:
    """A plain subprocess, since multiprocessing would run the caller's script again."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self._takes = {END.name}.union(*(step.takes for step in steps))
        self._made: dict[str, deque[bytes]] = {step.spec.name: deque() for step in steps}

    def stand_in(self, step: Step) -> Step:
        spec = replace(step.spec, factory=lambda settings: _StandIn(settings, step.spec.name, self), options=None)
        return replace(step, spec=spec)

    def start(self) -> "_Worker":
        paths = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self._process = system.start_piped([sys.executable, "-P", "-m", __name__], os.environ | paths)
        assert self._process.stdin
        self._outbox = _Outbox(self._process.stdin)
        self._outbox.put((self.steps[0].settings.model_copy(update={"stages": {}}), list(self._made)))
        return self

    def send(self, taps: Messages) -> None:
        if wanted := [tap for tap in taps if tap.kind in self._takes]:
            self._outbox.put(wanted)

    def next_results(self, stage: str) -> Messages:
        assert self._process.stdout
        while not self._made[stage]:
            try:
                answer = pickle.load(self._process.stdout)
            except (EOFError, pickle.UnpicklingError):
                raise UserError(
                    f"the process of the stage {stage} ended with status {self._process.wait()}, perhaps for lack of "
                    "memory: try --cores 1"
                ) from None
            for name, results in answer:
                self._made[name].append(results)
        made: Messages | Exception = pickle.loads(self._made[stage].popleft())
        if isinstance(made, Exception):
            raise made
        return made

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()
            self._outbox.close()


class _StandIn(Stage):
    def __init__(self, settings: Settings, name: str, worker: _Worker) -> None:
        super().__init__(settings)
        self._name, self._worker = name, worker

    def process(self, message: Message[Any]) -> Messages:
        return self._worker.next_results(self._name)

    def finish(self, end: Message[End]) -> Messages:
        return self.process(end)


class _Outbox:
    """Writes from a thread, so that neither end waits on a full pipe. A reader finds out when the other has ended."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._thread = pipe, ThreadPoolExecutor(1)

    def put(self, value: object) -> None:
        self._thread.submit(self._write, pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _write(self, data: bytes) -> None:
        self._pipe.write(data)
        self._pipe.flush()


def _serve(inbox: IO[bytes], outbox: _Outbox) -> None:
    settings, names = pickle.load(inbox)
    steps = [step for step in Graph(settings).steps if step.spec.name in names]
    stages = {step.spec.name: step.build() for step in steps}
    threadpool_limits(1, "blas")
    while True:
        outbox.put(
            [
                (step.spec.name, _pickled_results(stages[step.spec.name], tap))
                for tap in pickle.load(inbox)
                for step in steps
                if tap.kind in step.takes or tap.kind == END.name
            ]
        )


def _pickled_results(stage: Stage, tap: Message[Any]) -> bytes:
    """Pickled at once, since the stage may change the same objects at its next tap."""
    try:
        made = list((stage.finish(tap) if tap.kind == END.name else stage.process(tap)) or ())
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps(error)
    return pickle.dumps(made, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    answers = _Outbox(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # nothing that a library prints may get among the answers
    with suppress(EOFError, pickle.UnpicklingError):
        _serve(sys.stdin.buffer, answers)
    os._exit(0)  # the caller is gone
