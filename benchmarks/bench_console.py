"""A scan's round trip while a console has a viewer, beside the same without a console."""

import re
import signal
import socket
import sys
import threading
from contextlib import contextmanager

import msgspec
import numpy as np
import viser
from websockets.sync.client import connect as open_socket

from bench_live import connect, in_new_graph, round_trips
from harness import Result

CAMERA = {"type": "ViewerCameraMessage", "wxyz": (1, 0, 0, 0), "position": (0, 0, 9), "fov": 1.0}
CAMERA |= {"near": 0.1, "far": 99.0, "image_height": 800, "image_width": 1200}
CAMERA |= {"look_at": (1, 0, 0), "up_direction": (0, 0, 1)}


@contextmanager
def watched(ros):
    """The viewer takes all that a page would, and draws nothing: a browser may be elsewhere."""
    console = ros.spawn(sys.executable, "-m", "mr_sim", "console", "--address", "127.0.0.1:0")
    port = ros.until(lambda: re.findall(r"The console is at \S+:(\d+)", ros.log()))[-1]
    plain, protocol = socket.create_connection(("127.0.0.1", port)), f"viser-v{viser.__version__}"
    address = f"ws://127.0.0.1:{port}"
    with open_socket(address, sock=plain, subprotocols=[protocol], max_size=None) as page:
        page.send(msgspec.msgpack.encode(CAMERA))
        threading.Thread(target=lambda: sum(map(len, page)), daemon=True).start()
        ros.until(lambda: ros.node.count_subscribers("/mr/scan") == 2)
        yield
    console.send_signal(signal.SIGINT)
    console.wait()


def measure(ros):
    ends = connect(ros)
    before = round_trips(*ends, 200)["ours"]
    with watched(ros):
        during = round_trips(*ends, 400)["ours"]
    return before + round_trips(*ends, 200)["ours"], during


def run():
    alone, beside = (1e3 * np.percentile(trips, [50, 99]) for trips in in_new_graph(measure))
    detail = f"p50 {beside[0]:.2f} ms, without {alone[0]:.2f}; p99 {beside[1]:.2f}, {alone[1]:.2f}"
    yield Result(
        "a scan, with a console to without", beside[0] / alone[0], "x", detail, at_most=1.1
    )
