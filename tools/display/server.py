"""Serve the display until told to stop."""

import asyncio
import signal
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from aiohttp import web

from hydrotone.stream.core import system
from hydrotone.stream.live.transport import Inbox
from hydrotone.stream.settings import Settings
from hydrotone.tools.display.address import Address, listen
from hydrotone.tools.display.app import build_app
from hydrotone.tools.display.desk import Desk
from hydrotone.tools.display.feed import Feed
from hydrotone.tools.results.folder import StoredFolder


def serve(settings: Settings, on_alive: Callable[[], None], audio: Inbox | None = None) -> None:
    """Show the streams at `settings.publish` until SIGTERM or SIGINT.

    `on_alive` is called once the display listens, and then once a second. The source sends its band to `audio`.
    """
    system.lower_priority()  # when cores are short, the pipeline comes first
    feed = Feed(settings.name)

    async def beat() -> None:
        while True:
            on_alive()
            await asyncio.sleep(1)

    desk = Desk(settings, StoredFolder(settings.out) if settings.out else None, feed)
    serve_desk(desk, lambda: feed.follow(settings), lambda: feed.listen(audio), beat)


def serve_desk(desk: Desk, *jobs: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Serve the page, and run the jobs once it listens. An error in a job ends the serving."""
    settings = desk.settings

    async def main(listener: socket.socket) -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
        app = build_app(Address.parse(settings.http), settings.token, desk)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            await _run_until(stop, jobs)
        finally:
            await runner.cleanup()

    with listen(settings) as listener:
        asyncio.run(main(listener))


async def _run_until(stop: asyncio.Event, jobs: tuple[Callable[[], Coroutine[Any, Any, None]], ...]) -> None:
    work = asyncio.gather(*(job() for job in jobs), asyncio.Future())
    stopping = asyncio.create_task(stop.wait())
    stopping.add_done_callback(lambda _: work.cancel())
    with suppress(asyncio.CancelledError):
        await work
