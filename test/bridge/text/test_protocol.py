import json
import socket
import threading

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import mr_sim
from mr_sim_bridge.text.protocol import Conversation
from mr_sim_bridge.text.server import TextServer
from mr_sim_core.commands.dispatch import COMMANDS

BALL = {"shape": {"sphere": {"radius": 0.5}}, "pose": {"xyz": [3, 0, 0]}}
TOKEN = "sixteen-letters-x"


class NoRobots:
    def drive(self, *_):
        raise mr_sim.InputError("There are no robots.")

    read = drive

    def stop(self, _owner):
        return None


def exchange(text, token=None):
    """The reply lines to what a client sends before it hangs up, and the world afterwards."""
    world = mr_sim.Simulation({"entities": {"ball": BALL}})
    with TextServer("127.0.0.1", 0, lambda: Conversation(world, NoRobots(), token)) as server:
        thread = threading.Thread(target=server.handle_request)
        thread.start()
        with socket.create_connection(server.server_address) as link:
            link.sendall(text)
            link.shutdown(socket.SHUT_WR)
            replies = link.makefile().read().splitlines()
        thread.join()
    return replies, world


def test_each_line_gets_one_reply_and_half_a_line_does_nothing():
    replies, world = exchange(
        b"set {values.a: 1, values.b: x y}\n\nget [values.a, values.b]\nset values.a 2"
    )
    assert replies == ["ok null", 'ok {"values.a": 1, "values.b": "x y"}']
    assert world.get("values.a") == 1


@pytest.mark.parametrize(
    ("first", "token", "admitted"),
    [
        (f"token {TOKEN}", TOKEN, True),
        ("token wrong", TOKEN, False),
        ("get world", TOKEN, False),
        ("POST / HTTP/1.1", None, False),
    ],
)
def test_a_stranger_or_a_browser_is_hung_up_on(first, token, admitted):
    _, world = exchange(f"{first}\nset values.a 1\n".encode(), token)
    assert ("a" in world.get("values")) == admitted


def test_text_is_never_code():
    replies, _ = exchange(b"set values.a !!python/object/apply:os.getpid []\nget values.a\n")
    assert replies[1] == "ok []"


paths = st.sampled_from(
    [
        "ball",
        "ball.pose",
        "ball.pose.xyz.1",
        "ball.shape",
        "world",
        "values",
        "values.a.0",
        "ball.behaviours",
        "triggers",
        "world.rate",
        "",
        ".",
    ]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | paths,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(paths, inner, max_size=2),
    max_leaves=5,
).map(json.dumps)
lines = st.builds(
    "{} {} {}".format,
    st.sampled_from([*COMMANDS, "set", "add", "drive"]),
    paths,
    values | st.just(""),
)


@example([b"add ball.pose.xyz.1 null", b"add ball.pose.a {}"])
@given(st.lists(lines.map(str.encode) | st.binary(max_size=20), min_size=8, max_size=12))
def test_any_line_gets_one_line_back_and_a_refusal_changes_nothing(requests):
    world = mr_sim.Simulation({"entities": {"ball": BALL}})
    conversation = Conversation(world, NoRobots(), None)
    for request in requests:
        before = json.dumps(world.get())
        reply = conversation.answer(request)
        assert reply.count(b"\n") == 1
        assert reply.startswith(b"ok ") or json.dumps(world.get()) == before
