"""From stored passages to a library's signatures."""

import os
from os import PathLike

from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.library import Entry, Library, Origin
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.reader import Store
from hydrotone.tools.export.rtfm_picture import stored_picture

_FEWEST_LINES = 3  # with fewer, one ship cannot be told from another


def add_passage(library: str | PathLike[str], store: Store, run: str, vessel: int, name: str) -> Entry:
    """Keep the signature of a passage under a name, in a library that is made if need be. Raises UserError."""
    passage = next((each for each in store.passages(run) if each.vessel == vessel), None)
    if passage is None:
        raise UserError(f"{store.folder} has no vessel {vessel}: take its number from vessels.csv")
    signature = signature_of(store, run, passage)
    if len(signature.lines_hz) < _FEWEST_LINES and not signature.shaft_hz:
        raise UserError(f"vessel {vessel} has neither {_FEWEST_LINES} lines nor a shaft rate to know it by")
    folder = os.fsencode(store.folder.resolve()).decode(errors="replace")
    return Library(library).add(name, Origin(passage.peak_utc, folder, run, vessel), signature)


def signature_of(store: Store, run: str, passage: Passage) -> Signature:
    from hydrotone.algorithms.rtfm import features  # loads Numba

    lines_hz, lines_db = store.passage_lines(run, passage)
    rtfm_db, rtfm_band_hz = [], []
    if picture := stored_picture(store, run, passage.start_s, passage.end_s):
        found = features(picture.image[picture.heard], picture.frequency_hz)
        rtfm_db, rtfm_band_hz = found.spectrum.astype(float).round(2).tolist(), found.frequency_hz[[0, -1]].tolist()
    propeller = passage.shaft_hz, passage.blades
    return Signature(lines_hz, lines_db, passage.fundamental_hz, *propeller, rtfm_db, rtfm_band_hz)
