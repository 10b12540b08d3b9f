"""Headless Chromium, and a stand-in for a page, for the display's benchmark and tests."""

import asyncio
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import aiohttp
from playwright.sync_api import Browser, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def chromium() -> Iterator[Browser]:
    if not CHROMIUM:
        raise OSError("Chromium is not on PATH: install it, as with `apt install chromium`")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])) as browser,
    ):
        yield browser


async def watch_like_a_page(url: str, seconds: float) -> int:
    """Ask what a laptop's page asks, as often, but draw nothing. Returns how many rows of SBL came."""
    until = time.monotonic() + seconds
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}feed", max_msg_size=0) as socket:
        await socket.send_json({})
        first = await socket.receive_json()
        size = {"columns": 460, "rows": 270, "row_s": 0.05}
        grams = {gram: size | {"low": axis["low"], "high": axis["high"]} for gram, axis in first["axes"].items()}
        question: dict[str, Any] = {"stream": first["stream"], "run": first["run"], "span_s": 13.5, "grams": grams}
        tops, detailed = [], 0.0
        while (asked := time.monotonic()) < until:
            detailed = asked if asked - detailed > 0.25 else detailed
            await socket.send_json(question | {"details": detailed == asked})
            for gram, painted in (await socket.receive_json())["grams"].items():
                grams[gram]["held_s"] = painted["held_s"]
                tops += [painted["top"]] if gram == "sbl" else []
            await asyncio.sleep(asked + 0.05 - time.monotonic())
    return int(tops[-1] - tops[0]) if tops else 0
