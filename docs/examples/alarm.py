"""Raise an alarm when a vessel comes, and when the feed dies. It needs only pyzmq and msgpack.

Usage: python alarm.py [ENDPOINT] [SECONDS]
"""

import sys
import time

import msgpack
import zmq


def announce(text: str) -> None:
    """Put your siren, mail or text message here."""
    print(time.strftime("%H:%M:%S"), text, flush=True)


def watch(endpoint: str = "tcp://127.0.0.1:5570", patience_s: float = 10) -> None:
    socket = zmq.Context().socket(zmq.SUB)
    socket.setsockopt(zmq.TCP_KEEPALIVE, 1)  # so that it reconnects after a cut link
    socket.setsockopt(zmq.TCP_KEEPALIVE_IDLE, 5)
    socket.setsockopt(zmq.TCP_KEEPALIVE_INTVL, 1)
    socket.subscribe("events/")
    socket.subscribe("status/")
    socket.connect(endpoint)

    # When each stream was last seen running. Until one is heard of, the endpoint stands in for it.
    running_at = {endpoint: time.monotonic()}
    dead = set()
    while True:
        if socket.poll(250):
            topic, payload = socket.recv_multipart()
            kind, stream, _ = topic.decode().split("/")
            message = msgpack.unpackb(payload)
            running_at.pop(endpoint, None)
            running_at.setdefault(stream, time.monotonic())
            if kind == "status" and message["state"] == "running":
                running_at[stream] = time.monotonic()
                if stream in dead:
                    dead.remove(stream)
                    announce(f"{stream}: the feed is back")
            elif kind == "events" and message["event"] == "vessel_start":
                bearing = "" if message["bearing_deg"] is None else f", bearing {message['bearing_deg']:.0f}"
                announce(f"ALARM {stream}: vessel {message['vessel']}{bearing}")

        # This catches both silence and a status that says `stalled`.
        for stream, seen in running_at.items():
            if time.monotonic() - seen > patience_s and stream not in dead:
                dead.add(stream)
                announce(f"ALARM {stream}: dead feed")


if __name__ == "__main__":
    watch(*sys.argv[1:2], *map(float, sys.argv[2:3]))
