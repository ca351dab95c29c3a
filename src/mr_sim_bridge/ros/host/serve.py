"""Runs one process of the live graph, from start-up to an orderly end."""

import gc
import logging
import sys
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

import rclpy
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.logging import get_logger
from rclpy.type_support import check_for_type_support

from mr_sim_bridge.allocator import keep_large_blocks
from mr_sim_bridge.diagnostics import ARRAY
from mr_sim_bridge.ros.contexts import start_context
from mr_sim_bridge.ros.dds_profiles import small_segment, udp_only
from mr_sim_bridge.ros.endpoints import LARGE, is_installed, ros_class
from mr_sim_bridge.ros.graph import processes
from mr_sim_bridge.ros.host.live_host import LiveHost
from mr_sim_bridge.ros.nodes.world_node import WorldNode
from mr_sim_bridge.ros.private_topics import BYTES
from mr_sim_bridge.supervision import StopFlag, Supervised, stop_on_signals
from mr_sim_core.errors import InputError
from mr_sim_core.expect.judge import Judge
from mr_sim_core.names import Names
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.entity import GROUND
from mr_sim_core.scene.tree import Scene

_UPKEEP, _DIAGNOSIS = 0.1, 1.0  # periods, in seconds


class Monitor(Protocol):
    """Watches the world, and may end the run."""

    @property
    def judge(self) -> Judge | None: ...
    def look(self, runtime: Runtime, commanded: Collection[str]) -> bool: ...
    def save(self, last: bool = False) -> None: ...


class _RosLog(logging.Handler):
    """Sends the core's log to ROS's, where a failure said once should be seen."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            get_logger("mr_sim").error(self.format(record))
        else:
            get_logger("mr_sim").warning(self.format(record))


def preload(scene: Scene) -> None:
    """Loads the middleware and the scene's message and action types, without starting anything."""
    rclpy.get_rmw_implementation_identifier()
    wires = Wiring(scene, Names()).wires
    types = {kind for wire in wires for kind in (*wire.types, wire.action) if kind}
    for kind in filter(is_installed, types | {BYTES, ARRAY}):
        check_for_type_support(ros_class(kind))


def serve(
    scene: Scene,
    paths: Sequence[str],
    names: Names,
    arguments: Sequence[str],
    autostart: bool,
    tend: Callable[[Scene | None], None] | None = None,
    monitor: Monitor | None = None,
) -> None:
    """Hosts the nodes at ``paths`` until SIGINT or SIGTERM. ``arguments`` are rcl's.

    In the world's process, ``tend`` is called often with the running scene, and last with None.
    """
    stop = stop_on_signals()
    sys.setswitchinterval(0.0005)  # The control loop waits no longer than this for upkeep.
    log = logging.getLogger("mr_sim")
    log.handlers, log.propagate = [_RosLog()], False
    log.setLevel(logging.INFO)
    process = next(name for name, hosted in processes(scene).items() if hosted == list(paths))
    with _transport(scene, paths, names):
        try:
            context = start_context(["--ros-args", *arguments])
        except RuntimeError as error:
            raise InputError(f"The ROS arguments are not valid: {error}") from None
        host = LiveHost(scene, process, names, context, arguments)
    tend = tend if tend and GROUND in paths else lambda scene: None
    if monitor and monitor.judge:
        monitor.judge.watch(host.runtime)
        host.overhear(monitor.judge.topics, monitor.judge.hear)
    try:
        host.data_thread.start()
        if autostart:
            _start(host, stop)
        _spin(host, stop, tend, monitor)
        if monitor:
            _consult(monitor, host, stop, last=True)
    finally:
        tend(None)
        host.close()
        rclpy.shutdown(context=context)


def _transport(scene: Scene, paths: Sequence[str], names: Names) -> AbstractContextManager[None]:
    """The least that a process needs. The world's sends meshes and files.

    A restarted one would get its predecessor's shared-memory port, which a peer that still has
    the old one open can break for good.
    """
    wires = [wire for wire in Wiring(scene, names).wires if wire.owner.entity.path in paths]
    large = [wire for wire in wires if not wire.types or set(wire.types) & set(LARGE)]
    if large:
        keep_large_blocks()
    elif Supervised.from_environment().restarted:
        return udp_only()
    if GROUND in paths or any(wire.role == "output" for wire in large):
        return nullcontext()
    return udp_only() if any(wire.guards for wire in wires) and not large else small_segment()


def _start(host: LiveHost, stop: StopFlag) -> None:
    """Configures every node, then activates the world's and, once that runs, the entities'."""
    for path in list(host.nodes):
        node = host.nodes.get(path)
        if node and node.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            raise node.refusal or RuntimeError(f"{node.get_name()} failed to configure.")
        host.reconcile()  # The world may have recovered another scene from its journal.
    gc.freeze()  # A full collection of all that was imported would stall the loop for 100 ms.
    if GROUND not in host.nodes:
        get_logger("mr_sim").info(f"Waiting for {host.runtime.wiring.names.node(GROUND)}.")
        while host.runtime.mirror.history.latest is None and not stop.is_set():
            host.executor.spin_once(_UPKEEP / 10)
            if host.data_thread.error:
                raise host.data_thread.error
            host.keep_up()
    if stop.is_set():
        return
    host.reconcile()
    for node in host.nodes.values():
        if not node.configured:
            node.trigger_configure()
        node.trigger_activate()
    host.autostart = True
    names = ", ".join(node.get_fully_qualified_name() for node in host.nodes.values())
    get_logger("mr_sim").info(f"Active: {names}")


def _consult(monitor: Monitor, host: LiveHost, stop: StopFlag, last: bool = False) -> None:
    with host.data_thread.lock:
        if monitor.look(host.runtime, [t for t, reader in host.inputs.items() if reader.received]):
            stop.set()
    monitor.save(last)


def _spin(
    host: LiveHost, stop: StopFlag, tend: Callable[[Scene], None], monitor: Monitor | None
) -> None:
    shown = diagnosed = 0.0
    while not stop.is_set():
        host.executor.spin_once(shown + _UPKEEP - time.monotonic())
        if host.data_thread.error:
            raise host.data_thread.error
        host.keep_up()
        now = time.monotonic()
        world = host.nodes.get(GROUND)
        if isinstance(world, WorldNode):
            world.save()  # Here, a command's reply does not wait for it.
        if now - shown >= _UPKEEP:
            shown = now
            host.match(counts_only=now - diagnosed < _DIAGNOSIS)
            host.follow_sim_time()
            if isinstance(world, WorldNode):
                world.show()
            tend(host.runtime.scene)
            if monitor:
                _consult(monitor, host, stop)
        if now - diagnosed >= _DIAGNOSIS:
            diagnosed = now
            for node in host.nodes.values():
                with host.data_thread.lock:
                    node.diagnose()
