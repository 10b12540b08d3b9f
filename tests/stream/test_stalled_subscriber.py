import pytest
import zmq

from hydrotone.stream.live import transport
from hydrotone.stream.live.plan import Plan
from hydrotone.stream.settings import Settings
from tests.live import eventually, free_endpoint


@pytest.mark.skipif(not transport.CAN_DROP_STALLED, reason="only Linux gives up a connection whose window stays shut")
def test_a_stalled_subscriber_is_let_go_and_comes_back_when_it_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(transport, "STALLED_MS", 500)
    network, endpoint = transport.Network(Plan.private(Settings(), tmp_path)), free_endpoint()
    public = network.socket(zmq.XPUB)
    network.listen_for_subscribers(public, endpoint)
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.rcvhwm, subscriber.linger = 2, 0
        subscriber.subscribe(b"")
        subscriber.connect(endpoint)
        assert public.recv() == b"\1"
        for _ in range(100):
            public.send(bytes(1 << 20))
        assert public.recv() == b"\0"  # as if it had unsubscribed

        sizes = []

        def hears_news():
            public.send(b"news")
            while subscriber.poll(0):
                sizes.append(len(subscriber.recv()))
            return len(b"news") in sizes

        eventually(hears_news)
        assert sizes.count(1 << 20) < 50
    network.finish()
