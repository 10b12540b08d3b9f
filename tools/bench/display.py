"""The display on the demo: one real page for ten minutes, and twenty clients against the pipeline's latency."""

import asyncio
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import CDPSession, Page, expect

from hydrotone.stream import subscribe
from hydrotone.tools.bench.parts.browser import chromium, watch_like_a_page
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.system import free_address, nodes_of, running

CLIENTS = 20
_SAMPLES = 10
_READ_PAGE = """async () => {
    const { gram } = (await import("./panels.js")).panels[0];
    return { top: gram.top, updates: gram.version, end_s: (gram.top + 1) * gram.area.row_s };
}"""


def run(out: Path, quick: bool) -> list[Table]:
    endpoint, address = f"tcp://{free_address()}", free_address()
    with running("demo", "--no-browser", "--publish", endpoint, "--http", address) as supervisor:
        next(subscribe(endpoint, "lofar", timeout=600))
        server, url = nodes_of(supervisor)["display"], f"http://{address}/"
        return [
            _one_page(url, endpoint, server, 5 if quick else 600, out),
            _crowd(url, endpoint, server, *((3, 1) if quick else (30, 4))),
        ]


def _one_page(url: str, endpoint: str, server: psutil.Process, seconds: float, out: Path) -> Table:
    rows = []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 820})
        page.goto(url)
        expect(page.locator("#tracks tbody tr").first).to_be_visible(timeout=60_000)
        page.select_option("#row-seconds", "0.05")
        tools = page.context.new_cdp_session(page)
        page.wait_for_timeout(1000)
        for sample in range(1, _SAMPLES + 1):
            pace = _pace(page, endpoint, seconds / _SAMPLES)
            rows.append([sample * seconds / _SAMPLES, *pace, *_page_memory(tools), server.memory_info().rss / 1e6])
        page.screenshot(path=out / "display.png")
    pace_names = ["Rows a second", "Updates a second", "Behind the bus, s"]
    memory_names = ["Script heap, MB", "Elements", "Renderers, MB", "Server, MB"]
    return Table("Display: one page of 1440 x 820, drawn without a GPU", ["Time, s", *pace_names, *memory_names], rows)


def _pace(page: Page, endpoint: str, seconds: float) -> list[float]:
    began, before = time.monotonic(), page.evaluate(_READ_PAGE)
    page.wait_for_timeout(1000 * seconds)
    newest_s = next(subscribe(endpoint, "sbl", timeout=30))["end_s"]
    after, elapsed_s = page.evaluate(_READ_PAGE), time.monotonic() - began
    rates = [(after[key] - before[key]) / elapsed_s for key in ("top", "updates")]
    return [*rates, max(newest_s - after["end_s"], 0.0)]


def _page_memory(tools: CDPSession) -> list[float]:
    tools.send("HeapProfiler.collectGarbage")
    children = psutil.Process().children(recursive=True)
    renderers = [child for child in children if "--type=renderer" in " ".join(child.cmdline())]
    return [
        tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
        tools.send("Memory.getDOMCounters")["nodes"],
        sum(renderer.memory_info().rss for renderer in renderers) / 1e6,
    ]


def _crowd(url: str, endpoint: str, server: psutil.Process, seconds: float, rounds: int) -> Table:
    """The two cases take turns, so that the ships' coming and going treats them alike."""
    latencies_s: dict[int, list[float]] = {0: [], CLIENTS: []}
    cpu_s, fewest_rows = dict.fromkeys(latencies_s, 0.0), dict.fromkeys(latencies_s, 0)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        elsewhere.submit(_watch, url, 0, 0).result()  # its imports are not to be timed
        for clients in [0, CLIENTS] * rounds:
            before_s, until = sum(server.cpu_times()[:2]), time.time() + seconds
            watching = elsewhere.submit(_watch, url, clients, seconds)
            for message in subscribe(endpoint, "tonals", timeout=30):
                latencies_s[clients].append(time.time() - message["captured"])
                if time.time() > until:
                    break
            fewest_rows[clients] += min(watching.result(), default=0)
            cpu_s[clients] += sum(server.cpu_times()[:2]) - before_s
    total_s = seconds * rounds
    rows = [
        [
            clients,
            *(1000 * np.percentile(each, [50, 95, 99])),
            100 * cpu_s[clients] / total_s,
            fewest_rows[clients] / total_s,
        ]
        for clients, each in latencies_s.items()
    ]
    header = ["Clients", "Median, ms", "95 %, ms", "99 %, ms", "Server, % of a core", "Slowest client, rows a second"]
    return Table(f"Display: latency from capture to a subscriber, for {total_s:g} s each", header, rows)


def _watch(url: str, clients: int, seconds: float) -> list[int]:
    async def together() -> list[int]:
        return await asyncio.gather(*(watch_like_a_page(url, seconds) for _ in range(clients)))

    return asyncio.run(together())
