"""`view` and `report` on a simulated month of duty-cycled recordings, and whether the page agrees with the tables."""

import csv
import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import Error

from hydrotone.algorithms.simulate import Sea, random_ship
from hydrotone.stream.settings import Settings
from hydrotone.tools.bench.parts.browser import chromium
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.system import HYDROTONE, free_address, running
from hydrotone.tools.display.desk import Desk
from hydrotone.tools.display.questions import Question
from hydrotone.tools.results.folder import StoredFolder

_RATE, _FILE_S = 4000, 30  # each hour
_SHIP_SHARE = {"day": 0.6, "night": 0.15}  # of the files
_LOST_HOURS = range(12 * 24 + 5, 14 * 24)  # the recorder was down
_SPANS_S = (15, 600, 6 * 3600, 3 * 86_400, 40 * 86_400)
_VIEWS = 20  # of each span
_IS_FULL = """async () => {
    const shown = (await import("./panels.js")).shownPanels();
    if (!shown.length || !shown.every((panel) => panel.gram.area)) return false;
    return Boolean(document.querySelector("#tracks tbody tr"));
}"""


def run(out: Path, quick: bool) -> list[Table]:
    """The month is kept in `out`, since it takes far longer to analyse than to measure."""
    days = 2 if quick else 30
    results = out / f"month-{days}" / "results"
    if not (results / "overview.png").exists():
        _simulate(results.with_name("recordings"), days)
        analysis = ["analyze", results.with_name("recordings"), "--end-to-end-db", "176", "--out", results]
        subprocess.run([*HYDROTONE, *map(str, analysis), "--overwrite"], check=True, capture_output=True)
    return [_opening(results, days), _agreement(results)]


def _simulate(folder: Path, days: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for hour in sorted(set(range(24 * days)).difference(_LOST_HOURS)):
        random = np.random.default_rng(hour)
        passes = random.random() < _SHIP_SHARE["day" if 6 <= hour % 24 < 19 else "night"]
        ships = [random_ship(random, _FILE_S / 2)] if passes else []
        start = datetime(2024, 6, 1, tzinfo=UTC) + timedelta(hours=hour)
        audio = Sea(_RATE, np.zeros((1, 3)), ships, hour).read(_RATE * _FILE_S)
        soundfile.write(folder / f"buoy_{start:%Y%m%d_%H%M%S}.flac", audio, _RATE, "PCM_24")


def _opening(results: Path, days: int) -> Table:
    address = free_address()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 820})
        began = time.monotonic()
        with running("view", results, "--no-browser", "--http", address) as server:
            while address not in page.url and server.poll() is None:
                with suppress(Error):
                    page.goto(f"http://{address}/")
            while not page.evaluate(_IS_FULL):
                time.sleep(0.02)
            rows: list[list[str | float]] = [["view", time.monotonic() - began, sum(server.cpu_times()[:2])]]
    began = time.monotonic()
    with running("report", results) as report:
        while report.status() != "zombie":
            cpu_s = sum(report.cpu_times()[:2])
            time.sleep(0.05)
    rows.append(["report", time.monotonic() - began, cpu_s])
    title = f"{days} days with {_FILE_S} s an hour: from the command to a full page, or to the file"
    return Table(title, ["Command", "Seconds", "CPU seconds"], rows)


def _agreement(results: Path) -> Table:
    tracks, vessels = (_read(results / f"{name}.csv") for name in ("tracks", "vessels"))
    first_s = {row["track"]: float(row["end_s"]) for row in reversed(_read(results / "detections.csv"))}
    desk, random = Desk(Settings(), StoredFolder(results)), np.random.default_rng(0)
    rows: list[list[str | float]] = []
    opened = desk.answer(Question())
    for span_s in _SPANS_S:
        counts, agreed = [], 0
        for vessel in random.integers(len(vessels), size=_VIEWS):
            end_s = float(vessels[vessel]["peak_s"]) + random.uniform(0, 0.9 * span_s)
            asked = Question(stream=opened["stream"], run=opened["run"], end_s=end_s, span_s=span_s, details=True)
            reply = desk.answer(asked)
            inside = (row for row in tracks if first_s[row["track"]] <= end_s and float(row["end_s"]) > end_s - span_s)
            true, listed = {int(row["track"]) for row in inside}, {track["track"] for track in reply["tracks"]}
            has_tracks = listed <= true and len(listed) + reply["tracks_left_out"] == len(true)
            agreed += has_tracks and reply["vessel_count"] == len(vessels)
            counts.append(len(true))
        rows.append([span_s, max(counts), f"{agreed} of {_VIEWS}"])
    title = f"Views that agree with the {len(tracks):,} tracks and {len(vessels):,} passages of the tables"
    return Table(title, ["Seconds in view", "Most tracks", "Views that agree"], rows)


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
