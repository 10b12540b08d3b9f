"""Each stream's latest `status` over HTTP: /metrics for Prometheus, and /health for a probe."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from hydrotone.stream.core.endpoints import listening_address
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kinds import NodeState, Status
from hydrotone.stream.core.message import Message

Statuses = dict[str, Message[Status]]  # by stream


def _works(node: NodeState) -> bool:
    return node.state in ("running", "ended")


def _nodes_up(status: Status) -> dict[str, float]:
    return {name: _works(node) for name, node in status.nodes.items()}


def _restarts(status: Status) -> dict[str, float]:
    return {name: node.restarts for name, node in status.nodes.items()}


def _flagged(status: Status) -> dict[str, float]:
    return {str(each.channel): bool(each.flag) for each in status.channels}


# Name, help, the label beside `stream` if there is one, and the value, or the value for each label.
_METRICS: list[tuple[str, str, str | None, Callable[[Status], Any]]] = [
    ("running", "1 while audio is being analysed", None, lambda status: status.state == "running"),
    ("latency_seconds", "Longest time from capture to publication", None, lambda status: status.latency_s),
    ("analysed_seconds_total", "Audio analysed", None, lambda status: status.analysed_s),
    ("gap_seconds_total", "Time missed", None, lambda status: status.gap_s),
    ("gaps_total", "Gaps", None, lambda status: status.gaps),
    ("rejected_total", "Malformed messages dropped", None, lambda status: status.rejected),
    ("warnings", "Warnings in force", None, lambda status: len(status.warnings)),
    ("shed_total", "Input that a node skipped under load", "node", lambda status: status.shed),
    ("node_up", "1 while the node works", "node", _nodes_up),
    ("node_restarts_total", "Restarts", "node", _restarts),
    ("channel_flagged", "1 if the channel is dead, clipped, noisy or invalid", "channel", _flagged),
]


class _StatusCollector(Collector):
    def __init__(self, statuses: Statuses) -> None:
        self._statuses = statuses

    def collect(self) -> Iterator[Metric]:
        for name, meaning, label, read in _METRICS:
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"hydrotone_{name}", meaning, labels=["stream", label] if label else ["stream"])
            for stream, status in self._statuses.items():
                values = read(status.body)
                if label:
                    for labelled, value in values.items():
                        family.add_metric([stream, labelled], value)
                elif values is not None:
                    family.add_metric([stream], values)
            yield family


def _faults(status: Status) -> list[str]:
    """Why a stream is unhealthy; nothing if it is well."""
    state = [] if status.state == "running" else [status.state]
    nodes = [f"{name} is {node.state}" for name, node in status.nodes.items() if not _works(node)]
    return [*state, *nodes, *status.warnings]


def serve_metrics(address: str, statuses: Callable[[], Statuses]) -> None:
    host, port = listening_address(address)

    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._reply(HTTPStatus.OK, CONTENT_TYPE_PLAIN_0_0_4, generate_latest(_StatusCollector(statuses())))
            elif path == "/health":
                found = {stream: _faults(status.body) for stream, status in statuses().items()}
                code = HTTPStatus.SERVICE_UNAVAILABLE if any(found.values()) or not found else HTTPStatus.OK
                self._reply(code, "application/json", json.dumps(found).encode())
            else:
                self.send_error(HTTPStatus.NOT_FOUND, "Try /metrics or /health")

        def log_message(self, format: str, *args: Any) -> None:
            """A line for every probe would drown the log."""

        def _reply(self, code: HTTPStatus, content_type: str, body: bytes) -> None:
            self.send_response(code)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body)

    # Not an HTTPServer, which on Windows shares a port that is in use, and on macOS waits for a reverse look-up.
    server = ThreadingTCPServer((host, port), Handler, bind_and_activate=False)
    server.daemon_threads = True
    server.socket.close()
    try:
        server.socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(f"cannot serve metrics at {address}: {error.strerror}. Give --metrics another port") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
