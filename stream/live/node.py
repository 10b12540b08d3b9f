"""The process of one node. Its supervisor runs `python -m hydrotone.stream.live.node NAME HANDLE`."""

import logging
import os
import sys
from pkgutil import resolve_name

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.system import Connection
from hydrotone.stream.live.logs import mute_native_errors, start_logging


def main(name: str, handle: str) -> int:
    supervisor = Connection(int(handle))
    try:
        job = supervisor.recv()
    except (EOFError, OSError):
        return 1
    # Only now, since the supervisor waits until a job that is larger than the pipe has been read.
    from hydrotone.stream.live.vitals import Vitals
    from hydrotone.stream.settings.source import source_kind

    if name == "source" and source_kind(job.plan.settings) == "device":
        mute_native_errors()
    start_logging(name)
    vitals = Vitals(job, supervisor)
    try:
        vitals.start()
        resolve_name(job.entry)(vitals)
    except (UserError, PermissionError) as error:
        vitals.tell(mistake=str(error))
        return 1
    except Exception as error:
        logging.exception("failed: %s", error, exc_info=not isinstance(error, OSError))
        return 1
    vitals.tell()
    return 0


if __name__ == "__main__":
    # Without the interpreter's clean-up, in which PortAudio waits for ever on a frozen sound server.
    os._exit(main(*sys.argv[1:]))
