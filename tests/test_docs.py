"""The manual's examples work, its links lead somewhere, and its references are current."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import soundfile

from hydrotone.stream import analyze
from hydrotone.tools.cli import hydrotone
from hydrotone.tools.reference import commands, python
from tests.live import RATE, free_endpoint, tone

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SELF_CONTAINED = [page for page in PAGES if page.stem != "tutorial"]  # test_tutorial.py follows that one
ENDPOINT = "tcp://127.0.0.1:5570"


def examples(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return [pytest.param(code, id=page.stem) for page in pages for code in pattern.findall(page.read_text("utf-8"))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the files that the examples name."""
    path = tmp_path_factory.mktemp("examples")
    soundfile.write(path / "20240602_000000.wav", tone(5), RATE)
    analyze(path / "20240602_000000.wav", out=path / "results")
    for store in path.glob("results/*.sqlite"):
        shutil.copy(store, path)
    return path


@pytest.mark.parametrize(
    "code", [each for each in examples("python", SELF_CONTAINED) if "curve_" not in each.values[0]]
)
def test_python_examples_run(code, folder):
    if ENDPOINT not in code:
        printed = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True)
        promised = re.findall(r"^print\(.*\)  # ([\[\d][\d. \]]*)$", code, re.M)
        assert set(promised) <= set(printed.stdout.splitlines())
        return
    endpoint = free_endpoint()
    program = Path(sys.executable).with_name("hydrotone")
    run = [program, "run", "20240602_000000.wav", "--no-display", "--no-rtfm", "--speed", "max", "--wait-for", "1"]
    client = [sys.executable, "-u", "-c", code.replace(ENDPOINT, endpoint).replace("timeout=5", "timeout=300")]
    with subprocess.Popen(client, stdout=subprocess.PIPE, text=True) as listener:
        try:
            subprocess.run([*run, "--publish", endpoint], cwd=folder, check=True)
            assert float(listener.stdout.readline().split()[1]) == pytest.approx(240, abs=0.5)
        finally:
            listener.kill()


@pytest.mark.parametrize("script", [each for each in examples("sh") if re.search("^hydrotone ", each.values[0], re.M)])
def test_commands_have_the_flags_that_the_manual_gives(script):
    for line in re.findall(r"^hydrotone (.*)", script, re.M):
        name, *arguments = shlex.split(line, comments=True)
        command = hydrotone.get_command(click.Context(hydrotone), name)
        assert command.make_context(name, arguments).params is not None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/(\w+\.md)\)", (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2])
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_source_files_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:algorithms|stream|tools|deploy|\.ci)/[\w./-]*)`", page.read_text("utf-8"))
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize(("name", "writer"), [("reference.md", commands), ("python.md", python)])
def test_the_references_are_current(name, writer):
    assert (ROOT / "docs" / name).read_text("utf-8") == writer.page()


def test_the_python_reference_has_what_the_examples_import():
    listed = set(re.findall(r"^### `(\w+)\(", python.page(), re.M))
    code = "".join(each.values[0] for each in examples("python"))
    names = re.findall(r"\w+", " ".join(re.findall(r"^from hydrotone\.\w+\S* import (.*)", code, re.M)))
    names += re.findall(r"\b(?:sbl|rtfm)\.(\w+)\(", code)
    assert {name for name in names if not name.isupper()} - {"sbl", "rtfm"} <= listed
