"""ZeroMQ endpoints, as users type them and as sockets need them."""

import ipaddress
import random
import re
import socket
from collections.abc import Iterator

from hydrotone.stream.core.errors import UserError

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5570"
_QUIET_PORTS = range(20_000, 32_768)  # below those that any system lends to outgoing connections


def split_endpoint(endpoint: str) -> tuple[str, int]:
    """The host and port of `tcp://HOST:PORT` or `HOST:PORT`. An IPv6 host loses its brackets."""
    match = re.fullmatch(r"(?:tcp://)?(?:\[([0-9a-fA-F:]+)\]|([\w.*-]+)):(\d{1,5})/?", endpoint.strip())
    if not match or not 0 < int(match[3]) < 65536:
        raise UserError(f"{endpoint!r} is not an address: give a host and a port, as in {DEFAULT_ENDPOINT}")
    return match[1] or match[2], int(match[3])


def join_endpoint(host: str, port: int) -> str:
    return f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"


def checked_endpoint(endpoint: str) -> str:
    return endpoint if endpoint.startswith("ipc://") else join_endpoint(*split_endpoint(endpoint))


def to_connect(endpoint: str) -> str:
    """Where to reach a socket. One that listens on every interface is reached on loopback."""
    if endpoint.startswith("ipc://"):
        return endpoint
    host, port = split_endpoint(endpoint)
    return join_endpoint({"*": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)


def listening_address(endpoint: str) -> tuple[str, int]:
    """The numeric address to bind: ZeroMQ itself resolves host names only when it connects."""
    host, port = split_endpoint(endpoint)
    try:
        return host if ":" in host else socket.gethostbyname(host.replace("*", "0.0.0.0")), port
    except (OSError, UnicodeError):
        raise UserError(f"cannot listen on {endpoint}: {host} is unknown. Give an address of this machine") from None


def free_ports() -> Iterator[int]:
    """Loopback ports that are free now, and that no connection takes by chance while their listener restarts."""
    for port in random.SystemRandom().sample(_QUIET_PORTS, len(_QUIET_PORTS)):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        yield port
    raise UserError("no port on 127.0.0.1 may be listened on: check this machine's firewall")


def is_local(endpoint: str) -> bool:
    return endpoint.startswith("ipc://") or ipaddress.ip_address(listening_address(endpoint)[0]).is_loopback
