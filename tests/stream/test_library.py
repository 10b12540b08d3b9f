"""The file of named signatures."""

import subprocess
import sys

import pytest

from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.library import Library, Origin

DYING_WRITER = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")  # so that the change reaches the file
database.execute("UPDATE signatures SET name = hex(zeroblob(100000))")
os._exit(0)
"""


def test_it_reads_as_it_was_after_a_writer_was_killed(tmp_path):
    library = Library(tmp_path / "ships")
    library.add("Ferry", Origin(None, "results", "run", 1), Signature([10.0], [-40.0]))
    subprocess.run([sys.executable, "-c", DYING_WRITER, library.path], check=True)
    assert (tmp_path / "ships-journal").exists()
    assert [entry.name for entry in library.entries()] == ["Ferry"]


def test_a_name_has_one_spelling_and_a_full_library_can_still_rename(tmp_path, monkeypatch):
    monkeypatch.setattr("hydrotone.stream.inputs.library.MOST_SIGNATURES", 2)
    library, signature = Library(tmp_path / "ships"), Signature([10.0], [-40.0])
    for vessel, name in (1, "\u00c5lesund"), (2, "Unknown"), (2, "A\u030alesund"):
        library.add(name, Origin(None, "results", "run", vessel), signature)
    with pytest.raises(UserError, match="full"):
        library.add("Third", Origin(None, "results", "run", 3), signature)
    assert [entry.name for entry in library.entries()] == ["\u00c5lesund"] * 2
