"""What a guarded robot costs its computer: memory, CPU, and the time to start.

Memory is PSS, summed over all of mr_sim's processes, so it counts shared pages once.
"""

import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from bench_live import in_new_graph
from bench_replay import scene
from harness import Result

sys.path.append(str(Path(__file__).parents[1] / "test"))

from support.build import save

NODES = Path(__file__).with_name("robot_nodes.py")
SECONDS = 10


def robots(count):
    """Real robots with a guard and a laser each, among 50 posts."""
    data = scene("odom", "odom", (1, 0), bodies=50)
    robot = data["entities"].pop("robot")
    for n in range(count):
        laser = {"type": "laser", "input": f"r{n}/scan", "output": f"r{n}/mr/scan"}
        guard = {"type": "drive_guard", "input": f"r{n}/mr/cmd_vel", "output": f"r{n}/cmd_vel"}
        data["entities"][f"robot_{n}"] = robot | {
            "behaviours": [{"type": "position", "input": f"r{n}/odom"}, guard],
            "children": {"laser": robot["children"]["laser"] | {"behaviours": [laser]}},
        }
    return data


def start(ros, count):
    """The graph's processes, and the seconds until all their nodes were active."""
    file = save(ros.folder, robots(count))
    began, graph = time.perf_counter(), ros.run(file)
    ros.until(lambda: len(re.findall("Active: ", ros.log())) > count, timeout=120)
    taken, parent = time.perf_counter() - began, psutil.Process(graph.pid)
    return [parent, *parent.children(recursive=True)], taken


def memory(processes):
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def load(*groups):
    """The percentage of one core that each group of processes takes."""

    def used():
        return [sum(sum(process.cpu_times()[:2]) for process in group) for group in groups]

    before = used()
    time.sleep(SECONDS)
    return [100 * (end - begin) / SECONDS for begin, end in zip(before, used(), strict=True)]


def one_robot(ros):
    graph, _ = start(ros, 1)
    time.sleep(2)
    (idle,) = load(graph)
    yield Result("CPU with no messages", idle, "%", "of one core", at_most=3)
    own = [ros.spawn(sys.executable, NODES, role, "r0") for role in ("driver", "client")]
    ros.until(lambda: "the base is driven" in ros.log())
    time.sleep(2)
    ours, theirs = load(graph, own := [psutil.Process(each.pid) for each in own])
    detail = (
        f"{ours:.1f}% of a core against {theirs:.1f}%; {ours / 100 / 110 * 1e6:.0f} us a message"
    )
    yield Result(
        "CPU over that of the driver and the client", ours / theirs, "x", detail, at_most=1
    )
    detail = f"the driver and the client: {memory(own):.0f} MB"
    yield Result("one guarded robot with a laser", memory(graph), "MB", detail, at_most=320)


def fleet(ros):
    graph, taken = start(ros, 20)
    time.sleep(3)
    return memory(graph), taken


def bare_node(ros):
    began = time.perf_counter()
    code = "import rclpy.lifecycle; rclpy.init(); rclpy.lifecycle.LifecycleNode('bare')"
    subprocess.run([sys.executable, "-c", code], env=ros.environment, check=True)
    return time.perf_counter() - began


def run():
    in_new_graph(start, 1)  # It may have to compile kernels.
    bare = f"a bare lifecycle node: {in_new_graph(bare_node):.2f} s"
    usual = statistics.median(in_new_graph(start, 1)[1] for _ in range(5))
    yield Result("from start to active", usual, "s", bare, at_most=2)
    first = in_new_graph(start, 1, first=True)[1]
    yield Result("the same with no kernel compiled yet", first, "s", bare, at_most=5)
    yield from in_new_graph(lambda ros: list(one_robot(ros)))
    megabytes, taken = in_new_graph(fleet)
    yield Result("20 guarded robots", megabytes, "MB", at_most=1500)
    yield Result("20 guarded robots, from start to active", taken, "s", at_most=20)
