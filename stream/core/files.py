"""Files and folders that the product makes for itself."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Where --record-audio writes within --out, and how it begins a name. A search for recordings passes these over.
AUDIO_FOLDER, AUDIO_PREFIX = "audio", "hydrotone-band-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, removed at the end with all that is left in it.

    `tempfile` will not do on Windows. Files moved out of its folders stay closed to colleagues who share `parent`,
    and where it may not write it tries other names for hours.
    """
    folder = parent / f".unfinished-{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
