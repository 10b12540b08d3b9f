"""CURVE keys, as ZeroMQ certificate files in one folder.

All nodes share the pair named `server`. A subscriber is allowed while its public `NAME.key` is in the folder.
Nodes that are given no folder share one of their user's own.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import zmq
from zmq.auth.certs import create_certificates, load_certificate
from zmq.utils import z85

from hydrotone.stream.core import system
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.files import scratch_folder

SERVER = "server"

Pair = tuple[bytes, bytes]  # the public key and the secret one


def make_keys(folder: Path, clients: Sequence[str]) -> list[str]:
    """Make the server's pair and a pair for each client, unless they exist. Returns the names of the new pairs."""
    for name in clients:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise UserError(f"{name!r} cannot name a key: use letters, digits, dots and dashes")
    new = [name for name in dict.fromkeys([SERVER, *clients]) if not (folder / f"{name}.key").exists()]
    previous = os.umask(0o077)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)  # Windows heeds this mode, and not the mask
        for name in new:
            if (folder / f"{name}.key_secret").exists():
                raise UserError(f"{folder / name}.key_secret exists: delete it to replace that key, or use a new name")
            create_certificates(folder, name)
    finally:
        os.umask(previous)
    return new


def own_keys() -> Path:
    """The folder of this user's own keys, which are made on first use."""
    try:
        folder = system.own_folder("STATE_DIRECTORY") / "keys"
        if not folder.exists():
            with scratch_folder(folder.parent) as scratch:
                make_keys(scratch / "keys", ())
                with suppress(OSError):  # a node that started at the same time was first
                    (scratch / "keys").rename(folder)
    except OSError as error:
        raise UserError(
            f"cannot keep the nodes' key in {error.filename}: {error.strerror}."
            " Make keys with `hydrotone keys DIR`, and add --keys DIR"
        ) from None
    return folder


def server_secret(folder: Path) -> Path:
    return folder / f"{SERVER}.key_secret"


def read_pair(path: Path) -> Pair:
    public, secret = _read(path)
    if secret is None:
        raise UserError(f"{path} holds no secret key: give the .key_secret file")
    return public, secret


def secure_client(socket: zmq.Socket[Any], key: Path, server_key: Path | None = None) -> None:
    """Connect as the owner of `key`. By default the server's public key lies beside it."""
    socket.curve_publickey, socket.curve_secretkey = read_pair(key)
    socket.curve_serverkey = _read(server_key or key.with_name(f"{SERVER}.key"))[0]


def secure_link(socket: zmq.Socket[Any], pair: Pair) -> None:
    """Connect to a node that has the same pair."""
    socket.curve_publickey, socket.curve_secretkey = pair
    socket.curve_serverkey = pair[0]


def is_listed(folder: Path, key: bytes) -> bool:
    """The folder is read each time, so keys come and go without a restart."""
    for path in folder.glob("*.key"):
        with suppress(UserError):
            if _read(path)[0] == key:
                return True
    return False


def _read(path: Path) -> tuple[bytes, bytes | None]:
    try:
        public, secret = load_certificate(path)
        if any(len(key) != 40 or not set(key) <= set(z85.Z85CHARS) for key in (public, secret or public)):
            raise ValueError("it is damaged")
    except (OSError, ValueError, IndexError) as error:
        raise UserError(f"cannot read the key {path}: {error}. Make keys with `hydrotone keys`") from None
    return public, secret
