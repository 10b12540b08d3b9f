"""Where the display listens, and who may use it."""

import hashlib
import hmac
import ipaddress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from hydrotone.stream.core.endpoints import split_endpoint
from hydrotone.stream.core.errors import UserError

_LOGIN_PAGE = Path(__file__).with_name("page") / "login.html"
_LOGIN_SCRIPT = "/login.js"


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Read HOST:PORT, a pasted URL, or a port alone, which means this machine."""
        port_alone = text.lstrip(":").isdigit()
        try:
            host, port = split_endpoint(f"127.0.0.1:{text.lstrip(':')}" if port_alone else text.removeprefix("http://"))
        except UserError:
            raise UserError(f"--http {text}: write it as HOST:PORT, such as 127.0.0.1:8570") from None
        return cls(host.lower().replace("*", "0.0.0.0"), port)

    @property
    def url(self) -> str:
        """Where a browser on this machine finds the page."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}/" if ":" in host else f"http://{host}:{self.port}/"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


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
