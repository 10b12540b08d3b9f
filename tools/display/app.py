"""The web application: the page's files, the socket on which it asks for results, and its other requests."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError
from pydantic_core import to_json

from hydrotone.tools.display.access import guard
from hydrotone.tools.display.address import Address
from hydrotone.tools.display.desk import Desk
from hydrotone.tools.display.orders import order_routes
from hydrotone.tools.display.questions import Question

MAX_PAGES = 100
_MAX_QUESTION_BYTES = 16_384
_MAX_ORDER_BYTES = 65_536
_SHARE_OF_A_CORE = 0.2  # the most that several pages take together
_BURST_S = 3.0  # over which that share is reckoned
_PAGE = Path(__file__).with_name("page")
# Stated here because some systems' own tables call JavaScript plain text, which browsers will not run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

log = logging.getLogger(__name__)


def build_app(address: Address, token: str | None, desk: Desk) -> web.Application:
    pages = _Pages(desk.answer)
    app = web.Application(middlewares=[guard(address, token)], client_max_size=_MAX_ORDER_BYTES)
    app.add_routes(order_routes(desk))
    app.router.add_get("/feed", pages.converse)
    app.router.add_get(r"/{name:([a-z-]+\.(css|js|svg))?}", _page_file)
    app.on_response_prepare.append(_add_headers)
    app.on_shutdown.append(pages.close)
    return app


class _Pages:
    """The open pages. Each has at most one answer waiting for it."""

    def __init__(self, answer: Callable[[Question], dict[str, Any]]) -> None:
        self._answer = answer
        self._sockets: set[web.WebSocketResponse] = set()
        self._paid_until = 0.0  # when the work so far will have come down to its share

    async def converse(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._sockets) >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open: close one.")
        socket = web.WebSocketResponse(heartbeat=30, max_msg_size=_MAX_QUESTION_BYTES, compress=False, timeout=1)
        await socket.prepare(request)
        self._sockets.add(socket)
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    await self._reply(socket, Question.model_validate_json(message.data))
        except ValidationError:
            await socket.close(code=WSCloseCode.INVALID_TEXT, message=b"not a question")
        except ConnectionError:
            log.debug("a page left before its answer")
        finally:
            self._sockets.discard(socket)
        return socket

    async def close(self, _: web.Application) -> None:
        await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY, drain=False) for socket in self._sockets))

    async def _reply(self, socket: web.WebSocketResponse, question: Question) -> None:
        began = time.thread_time()
        text = to_json(
            self._answer(question), bytes_mode="base64", inf_nan_mode="null", fallback=lambda array: array.tolist()
        )
        cost_s = time.thread_time() - began
        await socket.send_str(text.decode())
        # A crowd of pages gets its rows in larger batches, and leaves the processor to the pipeline.
        now = time.monotonic()
        self._paid_until = min(max(self._paid_until, now - _BURST_S) + cost_s / _SHARE_OF_A_CORE, now + _BURST_S)
        await asyncio.sleep(self._paid_until - now if len(self._sockets) > 1 else 0)


async def _page_file(request: web.Request) -> web.Response:
    path = _PAGE / (request.match_info["name"] or "index.html")
    if not path.is_file():
        raise web.HTTPNotFound
    return web.Response(text=path.read_text(encoding="utf-8"), content_type=_TYPES[path.suffix])


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
