"""Pair the things of two sets, so that each has at most one partner."""

from collections.abc import Iterable


def one_to_one(claims: Iterable[tuple[int, int]]) -> dict[int, int]:
    """What each claimant gets, from pairs of a claimant and what it wants. Earlier claims win."""
    granted: dict[int, int] = {}
    taken = set()
    for claimant, wanted in claims:
        if claimant not in granted and wanted not in taken:
            granted[claimant] = wanted
            taken.add(wanted)
    return granted
