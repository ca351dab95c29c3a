"""The servers that can run beside a graph, each in a process of its own, as a client of it."""

import argparse
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mr_sim.processes.supervisor import Supervisor
from mr_sim_bridge.ros.arguments import RosArguments


def requested(options: argparse.Namespace) -> dict[str, str]:
    """By command, the address that each chosen server was given, or "" for its default."""
    given = {name: getattr(options, name, None) for name in ("console", "room", "listen")}
    return {name: address for name, address in given.items() if address is not None}


@contextmanager
def servers(
    addresses: Mapping[str, str],
    scene: str,
    ros: RosArguments,
    stand_in: bool,
    save_in: Path | None = None,
) -> Iterator[None]:
    """Runs them meanwhile. One that fails says why, and the graph goes on without it."""
    lines = {}
    for name, address in addresses.items():
        words = [sys.executable, "-m", "mr_sim", name]
        if name == "room":
            from mr_sim.room.hosting import preflight

            preflight(address)
            words += [scene, "--attach"]
        elif name == "console":
            from mr_sim.console import opening

            opening.preflight(address)
            words += [f"--save-in={save_in}"] * bool(save_in)
        words += [f"--address={address}"] * bool(address) + ["--stand-in"] * stand_in
        lines[name] = [*words, *RosArguments(ros.namespace, ros.remaps).words()]
    with Supervisor(lines):
        yield
