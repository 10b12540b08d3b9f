"""From stored passages to a library's signatures."""

import os
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.library import Entry, Library, Origin
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.reader import Store
from hydrotone.tools.export.rtfm_picture import stored_picture

FEWEST_LINES = 3  # with fewer, one ship cannot be told from another


class Nearest(NamedTuple):
    stream: str
    vessel: int
    peak_s: float
    nearest: str | None
    score: float | None
    named: bool
    rtfm_likeness: float | None


def run_of(store: Store, vessel: int, wanted: str | None) -> str:
    """The one run that has this vessel, among those whose run, stream or file is `wanted`."""
    runs = [run for run in store.runs() if wanted in (None, run.run, run.stream, Path(run.stream).name)]
    having = [run for run in runs if any(each.vessel == vessel for each in store.passages(run.run))]
    if not runs:
        raise UserError(f"{store.folder} has no run, stream or file {wanted!r}: take it from vessels.csv")
    if len(having) > 1:
        raise UserError(f"{len(having)} runs have a vessel {vessel}: add --run, with its run or file from vessels.csv")
    return (having or runs)[0].run


def nearest_names(library: Library, store: Store) -> Iterator[Nearest]:
    from hydrotone.algorithms.vessels.recognition import closest, rtfm_likeness  # loads Numba

    known = [(entry.name, entry.signature) for entry in library.entries()]
    for run in store.runs():
        for passage in store.passages(run.run):
            signature = signature_of(store, run.run, passage)
            match = closest(signature, known)
            alike = [rtfm_likeness(signature, other) for name, other in known if match and name == match.name]
            rtfm = max((each for each in alike if each is not None), default=None)
            name, score = match or (None, None)
            yield Nearest(run.stream, passage.vessel, passage.peak_s, name, score, bool(match and match.is_sure), rtfm)


def add_passage(library: str | PathLike[str], store: Store, run: str, vessel: int, name: str) -> Entry:
    """Keep the signature of a passage under a name, in a library that is made if need be. Raises UserError."""
    passage = next((each for each in store.passages(run) if each.vessel == vessel), None)
    if passage is None:
        raise UserError(f"{store.folder} has no vessel {vessel}: take its number from vessels.csv")
    signature = signature_of(store, run, passage)
    if len(signature.lines_hz) < FEWEST_LINES and not signature.shaft_hz:
        raise UserError(f"vessel {vessel} has neither {FEWEST_LINES} lines nor a shaft rate to know it by")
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
