"""Writes docs/python.md from signatures and docstrings: `python -m hydrotone.tools.reference.python`."""

import inspect
import re
from collections.abc import Callable
from importlib import import_module
from operator import attrgetter
from typing import Any

import click

_INTRODUCTION = """# Python reference

These are the functions and classes that programs may rely on. A name that the manual does not give can change in the
next release.
Each part links to the page that has its examples, and the meaning of its arguments and results.

This page is made from the code by `python -m hydrotone.tools.reference.python > docs/python.md`.
"""

# For each module of the package: the page that explains it, and its names. A class comes before its public methods.
_PUBLIC = {
    "stream": ("[Results](results.md#from-python) and [Writing a client](clients.md)", "analyze subscribe"),
    "stream.offline": ("[Results](results.md#from-python)", "Results"),
    "stream.core.errors": ("[Results](results.md#from-python)", "UserError"),
    "stream.store.reader": (
        "[The store](store.md#reading-from-python)",
        "Store Store.runs Store.tracks Store.detections Store.passages Store.presence Store.episodes Store.table"
        " Store.waterfall Run",
    ),
    "algorithms.sbl": ("[SBL in Python](sbl.md)", "estimate Fit Fit.amplitudes Sliding Sliding.push WindowFit"),
    "algorithms.rtfm": (
        "[RTFM](rtfm.md#python)",
        "signature Frame Waterfall Waterfall.push Waterfall.finish features Features Tqwt Tqwt.analyze Tqwt.synthesize"
        " Rssd Rssd.split Parts cao_ratios cao_dimension embed magnitudes exact_ltsa fast_ltsa synthetic_signature",
    ),
    "algorithms.bearings": ("[Arrays](arrays.md#in-python)", "Beamformer Beamformer.locate Direction"),
    "algorithms.subspace": ("[Accuracy](accuracy.md#esprit-and-root-music-in-python)", "esprit root_music"),
    "algorithms.simulate": (
        "[The simulator](simulator.md#in-python)",
        "Sea Sea.read Ship Ship.bearing_deg Ship.doppler Ship.engine_speed Line Propeller Water ring_array",
    ),
    "stream.stages": (
        "[A stage of your own](stages.md), which also names the built-in kinds",
        "Stage Stage.process Stage.finish Stage.remember Stage.resume StageSpec Message Message.derive Kind Table Gram"
        " Shape",
    ),
}


def page() -> str:
    parts = [_INTRODUCTION]
    for module, (pages, names) in _PUBLIC.items():
        parts.append(f"## `hydrotone.{module}`\n\nSee {pages}.\n")
        parts += (_entry(name, attrgetter(name)(import_module(f"hydrotone.{module}"))) for name in names.split())
    return "\n".join(parts)


def _entry(name: str, thing: Callable[..., Any]) -> str:
    about = inspect.cleandoc(thing.__doc__ or "")
    if about.startswith(f"{name}("):  # what Python writes for a dataclass or a named tuple that has no docstring
        about = ""
    return f"### `{name}{_arguments(thing)}`\n" + (about and f"\n{about}\n")


def _arguments(thing: Callable[..., Any]) -> str:
    """Without the types, which print as NumPy's long names."""
    if isinstance(thing, type) and issubclass(thing, Exception):
        return "(text)"
    given = (each for each in inspect.signature(thing).parameters.values() if each.name != "self")
    bare = [each.replace(annotation=each.empty) for each in given]
    return re.sub(r"<[^,]*>", "...", str(inspect.Signature(bare)))  # a default that is made by a function


if __name__ == "__main__":
    click.echo(page(), nl=False)
