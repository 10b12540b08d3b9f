"""Imports point one way, and light commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "algorithms": (
        "hydrotone.stream",
        "hydrotone.tools",
        "zmq",
        "socket",
        "time",
        "sqlite3",
        "soundfile",
        "matplotlib",
    ),
    "stream": ("hydrotone.tools", "click", "rich", "matplotlib", "numba"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_point_one_way(folder):
    found = [(path.name, name) for path in (ROOT / folder).rglob("*.py") for name in imports(path)]
    assert found
    assert [pair for pair in found if any(f"{pair[1]}.".startswith(f"{bad}.") for bad in FORBIDDEN[folder])] == []


@pytest.mark.parametrize(
    "code",
    ["from hydrotone.tools.cli import main; main()", "from hydrotone.stream import subscribe"],
    ids=["help", "subscribe"],
)
def test_numba_is_not_imported_for(code):
    call = [sys.executable, "-X", "importtime", "-c", code, "--help"]
    imported = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    assert "hydrotone" in imported
    assert "numba" not in imported
