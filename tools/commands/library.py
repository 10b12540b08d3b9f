from collections.abc import Sequence
from pathlib import Path

import click

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.times import utc_text
from hydrotone.stream.inputs.library import Library, checked_name
from hydrotone.stream.store.sampled import SampledStore

_library = click.argument("library", type=click.Path(path_type=Path))
_results = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


@click.group("library")
def command() -> None:
    """Keep named vessels in the file LIBRARY, so that --library knows them again."""


@command.command("add")
@_library
@_results
@click.option("--vessel", type=int, required=True, help="The passage's number, as in vessels.csv.")
@click.option("--name", required=True, help="What to call it. A name may have several passages.")
@click.option("--run", help="Where DIR has several runs: the passage's run, stream or file, as in vessels.csv.")
def add(library: Path, folder: Path, vessel: int, name: str, run: str | None) -> None:
    """Keep the signature of a passage of the results in DIR. LIBRARY is made if need be."""
    from hydrotone.tools.review.library import FEWEST_LINES, add_passage, run_of

    store = SampledStore(folder)
    entry = add_passage(library, store, run_of(store, vessel, run), vessel, name)
    click.echo(f"Added {entry.name} to {library}, as signature {entry.number}")
    if len(entry.signature.lines_hz) < FEWEST_LINES:
        click.echo("It has too few lines to be known again: many ships share a shaft rate and a blade count")


@command.command("list")
@_library
def list_(library: Path) -> None:
    """Show the signatures."""
    rows = []
    for number, name, origin, each in Library(library).entries():
        heard = origin.heard_utc and utc_text(origin.heard_utc)
        propeller = each.shaft_hz, each.blades
        rows.append((number, name, heard, len(each.lines_hz), each.fundamental_hz, *propeller, bool(each.rtfm_db)))
    _show(("number", "name", "heard_utc", "lines", "fundamental_hz", "shaft_hz", "blades", "rtfm"), rows)


@command.command("remove")
@_library
@click.argument("named", metavar="[NAME]", required=False)
@click.option("--name", help="Remove every signature of this vessel.")
@click.option("--number", type=int, help="Remove one signature, by its number in the list.")
def remove(library: Path, named: str | None, name: str | None, number: int | None) -> None:
    """Remove a vessel, or one of its signatures."""
    if [named, name, number].count(None) != 2:
        raise UserError("say what to remove: give either a name or --number")
    wanted = checked_name(named or name or "") if number is None else number
    numbers = [entry.number for entry in Library(library).entries() if wanted in (entry.number, entry.name)]
    if not numbers:
        raise UserError(f"{library} has no {wanted!r}: see `hydrotone library list`")
    Library(library).remove(numbers)
    click.echo(f"Removed {len(numbers)} signature{'s' * (len(numbers) > 1)} from {library}")


@command.command("match")
@_library
@_results
def match(library: Path, folder: Path) -> None:
    """Show the nearest name for each passage that is already stored in DIR, and how alike their RTFM features are."""
    from hydrotone.tools.review.library import Nearest, nearest_names

    _show(Nearest._fields, list(nearest_names(Library(library), SampledStore(folder))))


def _show(header: tuple[str, ...], rows: Sequence[tuple[object, ...]]) -> None:
    cells = [header, *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(round(value, 3) if isinstance(value, float) else value)
