"""Which nodes a stream has, where they listen, and who sends what to whom."""

from dataclasses import dataclass, field
from pathlib import Path

import zmq

from hydrotone.stream.core import system
from hydrotone.stream.core.endpoints import free_ports, join_endpoint, split_endpoint
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.taps import HEALTH, TAPS, WAVE
from hydrotone.stream.net import keys
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.stages.registry import BUILT_IN, MAIN, SOURCE

DISPLAY = "display"  # its inbox gets the band's audio, for listening; nothing waits for that
_RELEASED_PORTS = ("bus", "tonals", "demon", "rtfm", "recorder")  # one after the other, above that of --publish


@dataclass(frozen=True)
class Plan:
    settings: Settings
    inboxes: dict[str, str]  # the endpoint of each node that others send to
    awaited: tuple[str, ...]  # the nodes that a replay waits for
    link_key: keys.Pair | None = field(repr=False)  # shared by the nodes; an inbox admits no other
    scratch: Path | None = None  # a folder to remove at the end

    @classmethod
    def private(cls, settings: Settings, scratch: Path) -> "Plan":
        """Every node on this machine, linked by sockets in a folder that only this user can open.

        Without such sockets, the links are loopback ports that admit only a key made for this run.
        """
        nodes, link_key = [*_listeners(settings), *[DISPLAY] * settings.display], None
        if system.HAS_SOCKET_FILES:
            inboxes = {node: f"ipc://{scratch / node}" for node in nodes}
        else:
            inboxes = {node: join_endpoint("127.0.0.1", port) for node, port in zip(nodes, free_ports(), strict=False)}
            link_key = zmq.curve_keypair()
        return cls(settings, inboxes, ("source", *nodes), link_key, scratch)

    @classmethod
    def networked(cls, settings: Settings) -> "Plan":
        """Nodes started one by one. One that `links` leaves out listens on loopback, a few ports above `publish`."""
        links, known = settings.links or {}, [*_by_port(settings), DISPLAY]
        if unknown := set(links).difference(known):
            raise UserError(f"--links names {min(unknown)}: write NODE=ENDPOINT, for any of {', '.join(known)}")
        inboxes = {node: links.get(node) or _usual_inbox(settings, node) for node in _listeners(settings)}
        awaited = ("source", *inboxes)
        inboxes |= {DISPLAY: links[DISPLAY]} if DISPLAY in links else {}
        link_key = keys.read_pair(keys.server_secret(settings.keys or keys.own_keys()))
        return cls(settings, inboxes, awaited, link_key)

    def consumers(self, node: str) -> dict[str, frozenset[str]]:
        """The nodes that `node` sends to, and the kinds that each takes from it. All of them take `end`."""
        return _routes(self.settings).get(node, {})

    def producers(self, node: str) -> set[str]:
        return {other for other, consumers in _routes(self.settings).items() if node in consumers}


def _routes(settings: Settings) -> dict[str, dict[str, frozenset[str]]]:
    """The kinds that each node sends to each other one.

    The source's own results go by way of the main node, so that the source's host need not reach the recorder.
    """
    graph = Graph(settings)
    public = {name for name, kind in graph.kinds.items() if kind.public}
    takes = {node: {kind for step in steps for kind in step.takes} for node, steps in graph.nodes.items()}
    makes = {node: {kind for step in steps for kind in step.makes} for node, steps in graph.nodes.items()}
    takes.pop(SOURCE, None)
    takes["bus"] = {*public, HEALTH.name}
    if settings.out:
        takes["recorder"] = public.union([WAVE.name] * settings.record_audio)
    relayed = makes.get(SOURCE, set()) & public
    makes[SOURCE] = {kind.name for kind in TAPS}.union(makes.get(SOURCE, ())) - relayed
    makes[MAIN] |= relayed
    routes = {
        node: {
            other: frozenset(made & taken)
            for other, taken in takes.items()
            if other != node and (made & taken or other == "bus")
        }
        for node, made in makes.items()
    }
    routes[SOURCE][MAIN] |= relayed
    return routes


def _listeners(settings: Settings) -> list[str]:
    """The nodes that others send to."""
    return ["bus", *(node for node in Graph(settings).nodes if node != SOURCE), *["recorder"] * bool(settings.out)]


def _usual_inbox(settings: Settings, node: str) -> str:
    if settings.publish.startswith("ipc://"):
        return f"{settings.publish}.{node}"
    port = split_endpoint(settings.publish)[1] + 1 + _by_port(settings).index(node)
    if port > 65535:
        raise UserError(f"no port is left above --publish for the {node} node: name one in --links")
    return join_endpoint("127.0.0.1", port)


def _by_port(settings: Settings) -> list[str]:
    """A built-in node keeps its port whatever is switched on. Those of users' stages come after."""
    built_in = (spec.node or spec.name for spec in BUILT_IN)
    return [node for node in dict.fromkeys([*_RELEASED_PORTS, *built_in, *_listeners(settings)]) if node != SOURCE]
