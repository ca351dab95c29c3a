"""Runs a live graph without the launch system."""

import gc
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from mr_sim._ending import explained
from mr_sim.processes.environment import dds_profile
from mr_sim.processes.judging import monitor
from mr_sim.processes.layout import Graph
from mr_sim.processes.supervisor import Supervisor
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.ros.claims import claim_graph, claim_process
from mr_sim_bridge.ros.graph import watchdog
from mr_sim_bridge.supervision import stop_on_signals
from mr_sim_core.kernels import load_declared
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.tree import STAND_IN
from mr_sim_core.world.physics.bullet import connect_ahead


def claim(graph: Graph, process: str | None, ros: RosArguments) -> AbstractContextManager[object]:
    """Refuses to start what already runs on this machine. A bad wiring is refused here too."""
    if process is None:
        names = graph.names("", ros)
        guarded = [wire.topic for wire in Wiring(graph.scene, names).outputs if wire.guards]
        return claim_graph(names, graph.shares, guarded)
    if process == watchdog(graph.scene):
        return nullcontext()  # It makes its own claim.
    return claim_process(graph.names(process, ros), process)


def run_graph(
    graph: Graph, process: str | None, ros: RosArguments, over: Callable[[], bool] = lambda: False
) -> int:
    """One process runs right here. Several are started, and watched until the run is ``over``."""
    os.environ.update(dds_profile(os.environ))
    commands = graph.commands()
    if process is not None and process == watchdog(graph.scene):
        line = next(command.line(ros) for command in commands if command.name == process)
        os.execv(line[0], line)  # It must not keep the scene, or all that was imported for it.
    if process is not None or len(commands) == 1:
        from mr_sim.processes.added import AddedProcesses
        from mr_sim_bridge.ros.host.serve import serve

        name = process or commands[0].name
        tend = None if name.startswith(f"{STAND_IN}.") else AddedProcesses(graph, ros)
        judge = monitor(graph.scene, name, has_world=name == commands[0].name)
        serve(*graph.share(name), graph.names(name, ros), ros.rest, graph.autostart, tend, judge)
        return 0
    stop = stop_on_signals()
    lines = {command.name: command.line(ros) for command in commands}
    forks = {
        name: partial(explained, partial(_run_share, graph, name, ros)) for name in graph.shares
    }
    with Supervisor(lines, forks=forks, warm_up=partial(_warm_up, graph)) as supervisor:
        while not (stop.wait(0.1) or over()):
            if status := supervisor.tend():
                return status
    return 0


def _run_share(graph: Graph, process: str, ros: RosArguments) -> int:
    with claim(graph, process, ros):
        return run_graph(graph, process, ros)


def _warm_up(graph: Graph) -> None:
    """Loads what the processes of a graph have in common."""
    load_declared()
    connect_ahead()
    from mr_sim_bridge.ros.host.serve import preload

    for scene in {id(scene): scene for scene, _ in graph.shares.values()}.values():
        preload(scene)
    gc.freeze()  # A collection would write to every object, and so copy its page.
