"""The file of named signatures."""

import subprocess
import sys

from hydrotone.algorithms.vessels.signature import Signature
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
