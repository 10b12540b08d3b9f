"""Stored results for other tools. Each format's module has `write(store, folder)`, which makes files in the folder."""

from importlib import import_module
from pathlib import Path

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.files import scratch_folder
from hydrotone.stream.store.reader import Store

FORMATS = ("csv", "raven", "parquet", "npz", "rtfm")


def export(store: Store, format_name: str, folder: Path, overwrite: bool = False) -> list[Path]:
    """Return the files made. They appear only once they are all whole."""
    try:
        module = import_module(f"{__name__}.to_{format_name}")
    except ModuleNotFoundError as error:
        raise UserError(f"this format needs {error.name}: install hydrotone's {format_name} extra") from None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            module.write(store, scratch)
            made = {path: folder / path.name for path in sorted(scratch.iterdir())}
            for target in made.values():
                if target.exists() and not overwrite:
                    raise UserError(f"{target} exists: give --out another folder, or add --overwrite")
            return [path.replace(target) for path, target in made.items()]
    except OSError as error:
        if error.filename2:  # Windows does not replace a file that a spreadsheet has open
            raise UserError(f"cannot replace {error.filename2}: {error.strerror}. Is it open elsewhere?") from None
        raise UserError(f"cannot write in {folder}: {error.strerror or error}. Give --out another folder") from None
