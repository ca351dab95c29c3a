import asyncio
import contextlib
import gzip
import http.client
import json
import ssl

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from mr_sim_bridge.web.room import tls
from mr_sim_core.errors import InputError
from support.room import robot, runs_async, until

TOKEN = "a-token-of-this-test"
EMPTY = {"entities": {}}
HEAD = [1, 0, 1.6, 0, 0, 0, 1]


def get(hall, path, **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", hall.port)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def test_only_the_page_s_own_files_are_served(serve):
    hall = serve(EMPTY)
    status, headers, body = get(hall, "/?from=poster", **{"Accept-Encoding": "gzip"})
    assert (status, b"Join a room" in gzip.decompress(body)) == (200, True)
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert get(hall, "/", **{"If-None-Match": headers["ETag"]})[0] == 304
    assert {get(hall, path)[0] for path in ("/../server.py", "/server.py", "/assets/a.bin")} == {
        404
    }
    assert get(hall, "/", Host="site.example")[0] == 403


@runs_async
async def test_another_site_s_page_cannot_open_a_socket(serve):
    address = f"127.0.0.1:{serve(EMPTY).port}"
    with pytest.raises(InvalidStatus, match="403"):
        await connect(f"ws://{address}/socket", origin="http://site.example", proxy=None)
    async with connect(f"ws://{address}/socket", origin=f"http://{address}", proxy=None) as ours:
        await ours.send('{"type": "browse"}')
        assert json.loads(await ours.recv())["rooms"][0]["title"] == "Hall"


@runs_async
async def test_a_token_is_needed_to_list_or_join(serve):
    hall = serve(EMPTY, token=TOKEN)
    for wrong in (None, TOKEN[:-1]):
        with pytest.raises(InputError, match="token"):
            await hall.join(token=wrong)
    async with connect(f"ws://127.0.0.1:{hall.port}/socket", proxy=None) as visitor:
        await visitor.send('{"type": "browse"}')
        assert [message async for message in _until_closed(visitor)] == []
    assert (await hall.join(token=TOKEN)).told["welcome"]["number"] == 1


async def _until_closed(connection):
    with contextlib.suppress(ConnectionClosed):
        async for message in connection:
            yield message


@runs_async
async def test_https_serves_with_a_private_certificate_that_is_kept(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    file = tls.self_signed("127.0.0.1")
    issued = file.read_bytes()
    assert (tls.self_signed("127.0.0.1").read_bytes(), file.stat().st_mode & 0o077) == (issued, 0)
    hall = serve(EMPTY, tls=tls.context(file))
    assert hall.server.link == f"https://127.0.0.1:{hall.port}/"
    trust = ssl.create_default_context(cafile=file)
    async with connect(f"wss://127.0.0.1:{hall.port}/socket", ssl=trust, proxy=None) as visitor:
        await visitor.send('{"type": "join", "room": "hall", "role": "person", "record": false}')
        assert json.loads(await visitor.recv())["type"] == "welcome"


@runs_async
async def test_what_a_participant_may_not_say_ends_the_visit_and_changes_nothing(serve):
    hall = serve({"entities": {"bot": robot("bot", 3)}})
    bystander = await hall.join()
    await until(lambda: bystander.people)
    before = bystander.people[1]
    for role, message in [
        ("person", {"type": "set", "path": "bot.pose.xyz", "value": [0, 0, 0]}),
        ("person", {"type": "move", "head": HEAD, "number": 1}),
        ("person", {"type": "move", "head": [float("nan"), *HEAD[1:]]}),
        ("person", {"type": "move", "head": [0] * 7}),
        ("person", {"type": "drive", "ahead": 1, "turn": 0, "look": 0}),
        ("person", {"type": "join", "room": "hall", "role": "operator", "record": True}),
        ("person", [[[]]]),
        ("operator", {"type": "drive", "ahead": 50, "turn": 0, "look": 0}),
        ("operator", {"type": "move", "head": HEAD}),
    ]:
        key = next((s.key for s in hall.room.seating.seats.values() if s.robot), None)
        guest = await hall.join(role, key=key)
        await guest.socket.send(json.dumps(message))
        await guest.socket.wait_closed()
        assert guest.socket.close_code == 4000
        assert "cannot" in (await until(lambda guest=guest: guest.told.get("refused")))["reason"]
    assert (bystander.people[1], hall.world.sent) == (before, [])
    assert hall.world.call("get", "bot.pose.xyz") == [3, 0, 0]


@runs_async
async def test_message_size_and_rate_are_limited(serve):
    hall = serve(EMPTY)
    with pytest.raises(InputError, match="name"):
        await hall.join(name="x" * 41)
    wordy, hasty = await hall.join(), await hall.join()
    await wordy.socket.send(" " * 3000)
    with contextlib.suppress(ConnectionClosed):
        for _ in range(1000):
            await hasty.stand(0, 1)
    await asyncio.gather(wordy.socket.wait_closed(), hasty.socket.wait_closed())
    assert (wordy.socket.close_code, hasty.socket.close_code) == (1009, 1008)


@runs_async
async def test_a_slow_client_delays_no_one_and_then_gets_the_latest_state(serve):
    hall = serve(EMPTY)
    slow, *movers = [await hall.join() for _ in range(21)]
    slow.socket.transport.pause_reading()
    outgoing = hall.room.seating.people[0].channel.connection.transport
    turns = iter(range(100_000))

    async def mill():
        yaw = next(turns) / 10
        for mover in movers:
            await mover.stand(*mover.told["welcome"]["start"][:2], yaw)

    await until(outgoing.get_write_buffer_size, mill)
    for _ in range(10):
        await mill()
    x, y, _ = movers[0].told["welcome"]["start"]
    await movers[0].stand(x + 1, y)
    await until(lambda: movers[1].people[2][0].x == pytest.approx(x + 1))
    assert outgoing.get_write_buffer_size() < 4500  # one frame
    assert slow.people.get(2) != movers[1].people[2]
    slow.socket.transport.resume_reading()
    await until(lambda: slow.people == movers[1].people)
