"""One line for each thing that happens, on standard error."""

import logging
import math
import os
import sys
import time

REPEAT_S = 30.0


class _Unrepeated(logging.Filter):
    """Lets a warning of one wording through twice a minute, so that a lasting fault cannot fill a disk.

    A message logged as a bare "%s" always passes: its sender logs only changes.
    """

    def __init__(self) -> None:
        self._logged: dict[object, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING or record.msg == "%s":
            return True
        if time.monotonic() - self._logged.get(record.msg, -math.inf) < REPEAT_S:
            return False
        self._logged[record.msg] = time.monotonic()
        return True


def mute_native_errors() -> None:
    """Keep standard error for Python alone: ALSA and PortAudio print several lines at each failed try."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def start_logging(node: str) -> None:
    formatter = logging.Formatter(f"%(asctime)s %(levelname)s {node}: %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    handler.addFilter(_Unrepeated())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("hydrotone").setLevel(logging.INFO)
