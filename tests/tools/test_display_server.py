"""The display's server, as a real process."""

import asyncio
import http.client
import json
import socket
import subprocess
from contextlib import closing

import aiohttp
import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.tools.bench.parts.system import HYDROTONE, free_address, running
from hydrotone.tools.display.address import check, page_url
from tests.display import levels_db, publishing, serving, wait_for_port
from tests.live import free_endpoint
from tests.stored import record, windows

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def get(address, path, **headers):
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", path, headers=(UPGRADE if path == "/feed" else {}) | headers)
        return connection.getresponse()


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("8571", "http://127.0.0.1:8571/"),
        (":8571", "http://127.0.0.1:8571/"),
        ("http://localhost:8571/", "http://localhost:8571/"),
        ("0.0.0.0:8571", "http://127.0.0.1:8571/"),
        ("[::1]:8571", "http://[::1]:8571/"),
    ],
)
def test_the_address_is_read_as_people_type_it_and_never_holds_the_token(typed, url):
    assert page_url(Settings(http=typed, token="secret")) == url


@pytest.mark.parametrize(
    ("typed", "cure"), [("0.0.0.0:8571", "--token"), ("localhost", "HOST:PORT"), ("99999", "HOST:PORT")]
)
def test_a_bad_address_names_the_cure(typed, cure):
    with pytest.raises(UserError, match=cure):
        check(Settings(http=typed))


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match=r"in use.*--http"):
        check(Settings(http=f"127.0.0.1:{taken.getsockname()[1]}"))


def test_view_of_a_folder_that_never_comes_is_one_line(tmp_path):
    done = subprocess.run(
        [*HYDROTONE, "view", tmp_path / "typo", "--http", free_address()], capture_output=True, text=True
    )
    assert done.returncode == 1
    (complaint,) = done.stderr.splitlines()
    assert "no stored results" in complaint


def test_only_its_own_page_may_read_the_feed():
    address = free_address()
    with serving(address, free_endpoint()):
        assert get(address, "/feed", Origin=f"http://{address}").status == 101
        assert get(address, "/feed", Host="localhost:9000", Origin="http://localhost:9000").status == 101  # a tunnel
        for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
            assert get(address, "/feed", Origin=origin).status == 403
        for path in ("/", "/feed"):
            assert get(address, path, Host="other.example", Origin="http://other.example").status == 403
        assert "default-src 'self'" in get(address, "/").headers["Content-Security-Policy"]
        assert get(address, "/..%2Fapp.py").status == 404


def test_a_token_guards_everything():
    address = free_address()
    with serving(address, free_endpoint(), token="sésame"):
        for path in ("/", "/main.js", "/feed", "/?token=", "/?token=sesame"):
            assert get(address, path).status == 401
        cookie = get(address, "/?token=s%C3%A9same").headers["Set-Cookie"]
        assert "HttpOnly" in cookie
        cookie = cookie.partition(";")[0]
        assert (
            get(address, "/feed", Cookie=cookie, Host="mooring.example", Origin="https://mooring.example").status == 101
        )
        assert get(address, "/feed", Cookie=cookie, Origin="http://other.example").status == 403
        assert get(address, "/feed", Cookie=cookie[:-1]).status == 401


def test_writes_and_audio_are_guarded_as_the_socket_is(tmp_path):
    record(tmp_path, windows(0, 2))
    address, cookie = free_address(), {}
    order = {"stream": "hydrotone", "run": "a", "subject": "track", "number": 1, "mark": "right"}

    def post(path, fields=order, **headers):
        with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
            connection.request(
                "POST", path, json.dumps(fields), {"Content-Type": "application/json"} | cookie | headers
            )
            return connection.getresponse().status

    with running("view", tmp_path, "--no-browser", "--http", address, "--token", "secret"):
        wait_for_port(address)
        paths = ("/mark", "/library", "/sounds", "/sound", "/clip", "/passage", "/deployment")
        assert {post(path) for path in paths} == {401}
        cookie["Cookie"] = get(address, "/?token=secret").headers["Set-Cookie"].partition(";")[0]
        assert {post(path, Origin="http://other.example") for path in paths} == {403}
        assert post("/mark", **{"Content-Type": "text/plain"}) == 415
        for fault, status in ({"note": "a" * 4001}, 400), ({"number": 9}, 409), ({"run": "../b"}, 409):
            assert post("/mark", order | fault) == status
        assert not (tmp_path / "marks.sqlite").exists()
        assert post("/mark") == 200


def test_a_page_that_stops_reading_costs_little_and_holds_up_no_other():
    address = free_address()
    large = {"sbl": {"low": 10, "high": 209.5, "columns": 1000, "rows": 1000, "row_s": 0.05}}
    question = {"stream": "north", "run": "a", "grams": large}

    async def converse(publisher, server):
        async with aiohttp.ClientSession(f"http://{address}") as session:
            stalled, healthy = [await session.ws_connect("/feed") for _ in range(2)]
            before = server.memory_info().rss
            for _ in range(300):  # the answers would come to 400 MB
                await stalled.send_json(question)
            for second in range(1, 16):
                publisher.send("north", windows(second, second + 1))
                reply = {}
                while reply.get("last_s") != second + 1:
                    await healthy.send_json(question)
                    reply = await healthy.receive_json(timeout=60)
                assert levels_db(reply, "sbl", 1000)[0].max() == 50
            assert server.memory_info().rss - before < 40e6
            await healthy.send_json({"span_s": "long"})
            assert (await healthy.receive(timeout=60)).type == aiohttp.WSMsgType.CLOSE

    with publishing() as publisher, serving(address, publisher.endpoint) as server:
        publisher.wait_for_display()
        publisher.send("north", windows(0, 1))
        asyncio.run(converse(publisher, server))
