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

# Each part of stream/ imports only from itself and those before it, so there is no cycle.
STREAM = ("core", "settings", "net", "inputs", "stages", "store", "live", "offline", "subscriber")
DEMON_NODE = "import hydrotone.stream.live.stage_node, hydrotone.stream.stages.source_demon"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_point_one_way(folder):
    found = [(path.name, name) for path in (ROOT / folder).rglob("*.py") for name in imports(path)]
    assert found
    assert [pair for pair in found if any(f"{pair[1]}.".startswith(f"{bad}.") for bad in FORBIDDEN[folder])] == []


def test_the_parts_of_stream_follow_the_way_of_a_sample():
    backwards = []
    for path in set((ROOT / "stream").rglob("*.py")) - {ROOT / "stream/__init__.py"}:
        allowed = STREAM[: STREAM.index(path.relative_to(ROOT / "stream").parts[0].removesuffix(".py")) + 1]
        ours = (name for name in imports(path) if name.startswith("hydrotone.stream."))
        backwards += [(path.name, name) for name in ours if name.split(".")[2] not in allowed]
    assert backwards == []


@pytest.mark.parametrize(
    "code",
    ["from hydrotone.tools.cli import main; main()", "from hydrotone.stream import subscribe", DEMON_NODE],
    ids=["help", "subscribe", "demon"],
)
def test_numba_is_not_imported_for(code):
    call = [sys.executable, "-X", "importtime", "-c", code, "--help"]
    imported = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    assert "hydrotone" in imported
    assert "numba" not in imported
