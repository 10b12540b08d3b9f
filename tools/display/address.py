"""Where the display listens. A supervisor checks that too, so this loads no web library."""

import errno
import ipaddress
import os
import socket
from dataclasses import dataclass

from hydrotone.stream.core.endpoints import split_endpoint
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings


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


def page_url(settings: Settings) -> str:
    """The page's address. It holds no token, so it is safe to log: the page asks for that."""
    return Address.parse(settings.http).url


def check(settings: Settings) -> None:
    """Raise UserError unless the display may, and can, listen at `settings.http`."""
    listen(settings).close()


def listen(settings: Settings) -> socket.socket:
    address = Address.parse(settings.http)
    if not settings.token and not is_loopback(address.host):
        raise UserError(f"--http {settings.http} is open to other machines: add --token SECRET, or use 127.0.0.1")
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"the display's port {address.port} is in use: stop what uses it, or give --http another port"
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host is unknown"
        raise UserError(f"--http {settings.http}: {cause}. Give an address of this machine and a free port") from None
