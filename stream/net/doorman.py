"""Decides who may connect to a CURVE socket, by answering ZeroMQ's authentication protocol (ZAP, its RFC 27).

pyzmq's own authenticator does not run on the event loop of Windows.
"""

import logging
import threading
from collections.abc import Callable
from typing import Any

import zmq
from zmq.utils import z85

from hydrotone.stream.net.keys import Pair

log = logging.getLogger(__name__)

Rule = Callable[[bytes], bool]  # whether a public key is allowed

_TURN_MS = 200


class Doorman:
    """One serves all the sockets of a context. Without its answer, a guarded socket admits nobody."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]]) -> None:
        self._rules: dict[bytes, Rule] = {}
        self._dismissed = threading.Event()
        requests = context.socket(zmq.REP)
        requests.bind("inproc://zeromq.zap.01")
        self._thread = threading.Thread(target=self._answer, args=(requests,), daemon=True)
        self._thread.start()

    def guard(self, socket: zmq.Socket[Any], pair: Pair, allows: Rule) -> None:
        """Call it before the socket is bound."""
        domain = str(len(self._rules)).encode()
        self._rules[domain] = allows
        socket.curve_secretkey, socket.curve_server = pair[1], True
        socket.zap_domain, socket.zap_enforce_domain = domain, True

    def dismiss(self) -> None:
        self._dismissed.set()
        self._thread.join()

    def _answer(self, requests: zmq.Socket[bytes]) -> None:
        with requests:
            while not self._dismissed.is_set():
                if requests.poll(_TURN_MS):
                    version, request, domain, _address, _identity, _mechanism, key = requests.recv_multipart()
                    if not (is_allowed := self._rules[domain](z85.encode(key))):
                        log.warning("refused a client whose key is not allowed")
                    requests.send_multipart([version, request, b"200" if is_allowed else b"400", b"", b"", b""])
