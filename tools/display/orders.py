"""The requests of a page other than its questions. Slow work is done in a thread, so that the waterfalls go on."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from aiohttp import web
from pydantic import ValidationError

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.store.reader import Store
from hydrotone.tools.display.desk import Desk
from hydrotone.tools.display.questions import Listening, Marking, Naming, OfVessel, Order

AnyOrder = TypeVar("AnyOrder", bound=Order)


def order_routes(desk: Desk) -> list[web.RouteDef]:
    orders = _Orders(desk)
    return [
        web.post("/mark", _taking(Marking, orders.mark)),
        web.post("/library", _taking(Naming, orders.add_to_library)),
        web.post("/sounds", _taking(Listening, orders.offer_sounds)),
        web.post("/sound", _taking(Listening, orders.play)),
        web.post("/clip", _taking(Listening, orders.save_clip)),
        web.post("/passage", _taking(OfVessel, orders.draw_passage)),
        web.post("/deployment", _taking(Order, orders.draw_deployment)),
    ]


def _taking(
    model: type[AnyOrder], handle: Callable[[AnyOrder], Awaitable[web.Response]]
) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def handler(request: web.Request) -> web.Response:
        # Another site's form cannot send this type, so it is kept out even by a browser that names no origin.
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="send JSON")
        try:
            return await handle(model.model_validate_json(await request.read()))
        except ValidationError as error:
            fault = error.errors()[0]
            raise web.HTTPBadRequest(text=f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
        except (UserError, OSError) as error:
            raise web.HTTPConflict(text=str(error).encode(errors="replace").decode()) from None

    return handler


class _Orders:
    """Pictures and the library import much that a display may never need, so they do that when first asked."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._heavy = asyncio.Lock()  # one at a time: Matplotlib needs that, and it bounds the memory
        self._pieces = asyncio.Semaphore(2)

    async def mark(self, order: Marking) -> web.Response:
        return web.json_response(self._desk.mark(order))

    async def add_to_library(self, order: Naming) -> web.Response:
        results = self._desk.stored(order)
        library = self._desk.library_of(results)

        def add() -> dict[str, str]:
            from hydrotone.tools.review.library import add_passage

            entry = add_passage(library, Store(results.store.folder), order.run, order.vessel, order.name)
            return {"name": entry.name, "library": str(library)}

        return web.json_response(await self._in_turn(add))

    async def offer_sounds(self, order: Listening) -> web.Response:
        return web.json_response(await asyncio.to_thread(self._desk.listener(order).offer, order.start_s))

    async def play(self, order: Listening) -> web.Response:
        async with self._pieces:
            piece = await asyncio.to_thread(self._desk.listener(order).piece, order)
        if piece is None:
            return web.Response(status=204)
        headers = {"X-Span": f"{piece.start_s!r} {piece.end_s!r}"}
        return web.Response(body=piece.samples.astype("<f4").tobytes(), headers=headers)

    async def save_clip(self, order: Listening) -> web.Response:
        listener = self._desk.listener(order)
        return web.Response(body=await self._in_turn(lambda: listener.clip(order)), content_type="audio/wav")

    async def draw_passage(self, order: OfVessel) -> web.Response:
        from hydrotone.tools.report.passage_data import gather

        results = self._desk.results(order)
        passage = next((each for each in results.vessels() if each.vessel == order.vessel), None)
        if passage is None:
            raise UserError(f"vessel {order.vessel} is no longer shown here")
        gathered = gather(results, passage)

        def draw() -> bytes:
            from hydrotone.tools.report.passage_figure import draw_passage

            return draw_passage(gathered, on_a_card=True)

        return web.Response(body=await self._in_turn(draw), content_type="image/webp")

    async def draw_deployment(self, order: Order) -> web.Response:
        folder = self._desk.stored(order).store.folder

        def draw() -> list[dict[str, Any]]:
            from hydrotone.tools.report.charts import charts_for_the_page

            return charts_for_the_page(folder, order.run)

        return web.json_response(await self._in_turn(draw))

    async def _in_turn(self, work: Callable[[], Any]) -> Any:
        async with self._heavy:
            return await asyncio.to_thread(work)
