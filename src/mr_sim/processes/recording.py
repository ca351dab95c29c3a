"""Records a live run, in a process of its own."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mr_sim._provenance import run_files
from mr_sim.processes.layout import Graph
from mr_sim.processes.supervisor import CLIENT_LOG_VARIABLE, Supervisor
from mr_sim_bridge import changes
from mr_sim_bridge.bags.staging import CLIENT_LOG, begin_run
from mr_sim_bridge.diagnostics import ARRAY
from mr_sim_bridge.poses import CARRIER, CARRIER_TYPE
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_core.commands.dispatch import check_triggers
from mr_sim_core.errors import InputError
from mr_sim_core.messages import TFMessage, type_name
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.tree import STAND_IN

_START_UP = 120.0  # seconds
_NAME = "recorder"


@contextmanager
def recording(
    folder: Path, graph: Graph, ros: RosArguments, force: bool, problems: list[str]
) -> Iterator[None]:
    """The recorder listens before the block begins. If it fails later, the graph goes on without
    it, and ``problems`` says so in the end."""
    graph.commands()  # Whatever refuses the run must do so before an old recording is replaced.
    check_triggers(graph.scene)
    names = graph.names("", ros)
    topics = json.dumps(
        {"topics": _topics(graph, ros), "poses": [names.own(CARRIER), names.own("poses")]}
    )
    target = begin_run(folder, force, run_files(graph.scene, names, "run"))
    with ExitStack() as stack:
        listing = Path(stack.enter_context(tempfile.TemporaryDirectory()), "topics.json")
        listing.write_text(topics)
        line = [sys.executable, "-m", "mr_sim_bridge.ros.tools.record", str(target), str(listing)]
        supervisor = stack.enter_context(Supervisor({_NAME: line}))
        child, deadline = supervisor.children[_NAME], time.monotonic() + _START_UP
        while not any(target.glob("*.mcap")):
            if child.poll() is not None or time.monotonic() > deadline:
                raise InputError(f"The recorder for {folder} did not start.")
            time.sleep(0.02)
        os.environ[CLIENT_LOG_VARIABLE] = str(target / CLIENT_LOG)
        stack.callback(os.environ.pop, CLIENT_LOG_VARIABLE)
        yield
        early = child.poll() is not None
    if early or child.returncode:
        problems.append(f"the recorder ended early, so {folder} holds only a part of the run")


def _topics(graph: Graph, ros: RosArguments) -> dict[str, tuple[str, ...]]:
    """All that the scene and its stand-in read and write, with the types that each may have."""
    names, frames = graph.names("", ros), (type_name(TFMessage),)
    wirings = [Wiring(graph.scene, names)]
    if driver := graph.stand_in and graph.scene.stand_in():
        wirings.append(Wiring(driver, graph.names(f"{STAND_IN}.", ros)))
    topics: dict[str, tuple[str, ...]] = {wirings[0].tf: frames, wirings[0].tf_static: frames}
    topics[names.own(CARRIER)] = (CARRIER_TYPE,)
    topics[names.own(changes.TOPIC)] = (changes.TYPE,)
    topics |= dict.fromkeys((names.own("interactions"), names.topic("/diagnostics")), (ARRAY,))
    for wire in (wire for wiring in wirings for wire in wiring.wires):
        topics[wire.topic] = tuple(dict.fromkeys((*topics.get(wire.topic, ()), *wire.types)))
    return topics
