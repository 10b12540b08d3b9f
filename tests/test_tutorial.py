"""The tutorial's commands give what it says. Those that serve get free ports, and do not wait for the clock."""

import re
import shlex
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from hydrotone.tools.bench.parts.system import free_address, running
from tests.analysed import hydrotone, read_table
from tests.display import wait_for_port
from tests.live import START_S, eventually, free_endpoint, listening

DOCS = Path(__file__).parents[1] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.M | re.S)


COMMANDS = {words[1]: words[1:] for words in map(shlex.split, "".join(blocks("sh")).splitlines())}


def has_page(address):
    wait_for_port(address)
    with urllib.request.urlopen(f"http://{address}/") as page:
        return b"<title>Hydrotone</title>" in page.read()


def vessel_1(listener):
    return [each for each in listener.of("events") + listener.of("passages") if each.get("vessel") == 1]


def follow_the_demo(_, words):
    address, endpoint = free_address(), free_endpoint()
    options = ("--http", address, "--publish", endpoint, "--speed", "max", "--wait-for", 1, "--no-browser")
    with listening(endpoint) as listener, running(*words, *options):
        assert eventually(lambda: vessel_1(listener), START_S)[0]["end_s"] < 30
        assert has_page(address)


def follow_the_view(folder, words):
    address = free_address()
    with running(*words, "--http", address, "--no-browser", cwd=folder):
        assert has_page(address)


def follow_the_replay(folder, words):
    address, endpoint = free_address(), free_endpoint()
    options = ("--http", address, "--publish", endpoint, "--speed", "max", "--wait-for", 2)
    with (
        listening(endpoint) as listener,
        running(*words, *options, cwd=folder),
        running(*COMMANDS["monitor"], endpoint) as monitor,
    ):
        named = eventually(lambda: [each for each in vessel_1(listener) if each["match"]], START_S)[0]
        assert named["match"] == "Early Bird"
        assert named["end_s"] < 60
        assert has_page(address)
        assert monitor.poll() is None


def follow_to_its_end(folder, words):
    done = hydrotone(*words, cwd=folder)
    assert done.returncode == 0, done.stderr


def check_against_the_truth(folder):
    (script,), (promised,) = blocks("python"), blocks("text")
    printed = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True)

    def without_found_values(table):
        return re.sub(r" +[\d.]+  (right|WRONG)$", r" \1", table, flags=re.M)

    assert without_found_values(printed.stdout) == without_found_values(promised)


def check_the_columns(results):
    sections = re.findall(r"^### `(\w+\.csv)`\n(.*?)(?=^#)", (DOCS / "results.md").read_text("utf-8"), re.M | re.S)
    written = {path.name: list(read_table(path)[0]) for path in results.glob("*.csv")}
    assert written.keys() == dict(sections).keys() - {"marks.csv"}
    for name, columns in written.items():
        listed = re.findall(r"`([\w.]+)`", "".join(re.findall(r"^\| (`.*?) \|", dict(sections)[name], re.M)))
        assert listed == (columns[: len(listed)] if name == "levels.csv" else columns), name


@pytest.mark.timeout(900)  # the first run compiles
def test_following_the_tutorial_gives_its_result_in_the_documented_tables(tmp_path):
    """One test, so that parallel workers do not each analyse the recording."""
    serving = {"demo": follow_the_demo, "view": follow_the_view, "run": follow_the_replay}
    for name, words in COMMANDS.items():
        if name != "monitor":  # it runs beside the replay
            serving.get(name, follow_to_its_end)(tmp_path, words)
    results = tmp_path / "results"
    assert all((results / name).exists() for name in ("overview.png", "report.html", "export/vessels.selections.txt"))
    check_against_the_truth(tmp_path)
    check_the_columns(results)
