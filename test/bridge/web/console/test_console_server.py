"""Who may open the console, and what they may send. The viewers here are plain WebSockets."""

import http.client
import socket
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pytest
import viser
import zstandard
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from mr_sim.cli import main
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console import server as module
from mr_sim_bridge.web.console.server import BURST, LARGEST_MESSAGE, ConsoleServer
from support.console import PATIENCE, scene_file, until

TOKEN = "a-token-of-twenty-ch"
HARMLESS = msgspec.msgpack.encode({"type": "GuiFormSubmitMessage", "uuid": "nothing"})


@pytest.fixture
def server(request):
    made = ConsoleServer(Access(token=getattr(request, "param", None)))
    yield made
    made.stop()


def get(server, path="/", **headers):
    client = http.client.HTTPConnection(urlsplit(server.link).netloc, timeout=PATIENCE)
    client.request("GET", path, headers=headers)
    response = client.getresponse()
    return response.status, response.read(), response.headers


def viewer(server, **options):
    address = urlsplit(server.link)
    plain = socket.create_connection((address.hostname, address.port))
    protocols = [f"viser-v{viser.__version__}"]
    return connect(
        f"ws://{address.netloc}", sock=plain, subprotocols=protocols, max_size=None, **options
    )


def hears(connection, text):
    """Reads until a message has some text in it. Returns how many bytes that took."""
    total = 0
    while True:
        frame = connection.recv(PATIENCE)
        total, size = total + len(frame), int.from_bytes(frame[8:16], "little")
        if text.encode() in zstandard.decompress(frame[16 : 16 + size]):
            return total


def closing_code(connection):
    with pytest.raises(ConnectionClosed) as closed:
        hears(connection, "something that is never sent")
    return closed.value.rcvd.code


def test_it_listens_on_loopback_alone_and_serves_only_its_page(server):
    import psutil

    port = urlsplit(server.link).port
    ours = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert ("127.0.0.1", port) in ours
    assert server.get_port() == port
    status, body, headers = get(server)
    assert (status, b"<title>mr_sim console</title>" in body) == (200, True)
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert get(server, "/index.html")[0] == 404


@pytest.mark.parametrize("origin", ["http://elsewhere.example", "http://127.0.0.1:1", "null"])
def test_a_websocket_from_another_sites_page_is_refused(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        viewer(server, origin=origin)
    with viewer(server, origin=server.link.rstrip("/")) as own:
        assert hears(own, "mr_sim")


def test_a_request_under_another_name_is_refused(server):
    assert get(server, Host="elsewhere.example")[0] == 403


@pytest.mark.parametrize("server", [TOKEN], indirect=True)
def test_with_a_token_only_the_link_and_its_cookie_are_let_in(server):
    assert server.link.endswith(f"/?token={TOKEN}")
    assert [get(server, path)[0] for path in ("/", "/?token=wrong")] == [403, 403]
    with pytest.raises(InvalidStatus, match="403"):
        viewer(server)
    cookie = get(server, f"/?token={TOKEN}")[2]["Set-Cookie"].partition(";")[0]
    assert get(server, Cookie=f"other=1; {cookie}")[0] == 200
    with viewer(server, additional_headers={"Cookie": cookie}) as admitted:
        assert hears(admitted, "mr_sim")


def test_too_large_a_message_ends_only_that_viewer(server):
    with viewer(server) as other, viewer(server) as sender:
        sender.send(bytes(LARGEST_MESSAGE + 1))
        assert closing_code(sender) == 1009
        server.gui.add_html("still here")
        assert hears(other, "still here")


def test_a_burst_is_taken_but_a_flood_ends_the_viewer(server, monkeypatch):
    monkeypatch.setattr(module, "RATE", 1)  # so that a slow machine floods too
    with viewer(server) as sender:
        for _ in range(BURST - 10):
            sender.send(HARMLESS)
        assert sender.ping().wait(PATIENCE)
        server.gui.add_html("still here")
        assert hears(sender, "still here")
        with pytest.raises(ConnectionClosed) as closed:
            until(lambda: sender.send(HARMLESS))
        assert closed.value.rcvd.code == 1008


def test_viewers_past_the_limit_are_refused(server, monkeypatch):
    monkeypatch.setattr(module, "MOST_VIEWERS", 1)
    with viewer(server) as first:
        hears(first, "mr_sim")
        with pytest.raises(InvalidStatus, match="503"):
            viewer(server)


def test_a_viewer_that_stops_reading_delays_no_other_and_then_gets_the_latest(server):
    points = np.zeros((100_000, 3), np.float32)
    with viewer(server, max_queue=1) as slow, viewer(server) as quick:
        note, sent = server.gui.add_html(""), 0
        for number in range(60):
            server.scene.add_point_cloud("/p", points + number, (0, 0, 0), precision="float32")
            note.content = f"frame {number}."
            server.flush()
            sent += hears(quick, note.content)
        assert hears(slow, note.content) < sent / 2


def test_it_opens_no_tunnel_to_the_internet(server, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("a tunnel was opened"))
    assert server.request_share_url() is None


def test_bad_arguments_are_refused_with_their_cause(tmp_path, capsys):
    scene = str(scene_file(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = f"--address={taken.getsockname()[1]}"
        for words, cause in (
            ([str(tmp_path / "absent")], "does not exist"),
            (["--scene", scene], "goes with a recorded RUN"),
            ([str(tmp_path), "--address", "a b"], "not an address"),
            ([str(tmp_path), busy], "Address already in use"),
        ):
            assert main(["console", *words]) == 2
            assert cause in capsys.readouterr().err
    (tmp_path / "empty").mkdir()
    assert main(["console", str(tmp_path / "empty")]) == 2
    assert "--scene FILE" in capsys.readouterr().err
