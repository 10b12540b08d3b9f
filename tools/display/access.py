"""Who may use the display."""

import hashlib
import hmac
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from hydrotone.tools.display.address import Address, is_loopback

_LOGIN_PAGE = Path(__file__).with_name("page") / "login.html"
_LOGIN_SCRIPT = "/login.js"


def guard(address: Address, token: str | None) -> Middleware:
    """Refuse other sites' pages, and anyone without the token."""
    cookie = f"hydrotone-{address.port}"  # browsers share cookies between the ports of a host

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        if request.headers.get("Origin", f"//{host}").lower().partition("//")[2] != host:
            raise web.HTTPForbidden(text="Another site's page may not use this display.")
        if not token:
            # A site can point its own name at 127.0.0.1, and would then pass the test of its origin.
            if not is_loopback(_without_port(host)):
                raise web.HTTPForbidden(text=f"Open {address.url}, or start the display with --token.")
            return await handler(request)
        proof = _digest(request.query["token"]) if "token" in request.query else request.cookies.get(cookie, "")
        if not (proof.isascii() and hmac.compare_digest(proof, _digest(token))):
            if request.path == _LOGIN_SCRIPT:
                return await handler(request)
            raise web.HTTPUnauthorized(text=_LOGIN_PAGE.read_text(encoding="utf-8"), content_type="text/html")
        response = await handler(request)
        if not response.prepared:
            response.set_cookie(cookie, proof, httponly=True, samesite="Lax")
        return response

    return admit


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
