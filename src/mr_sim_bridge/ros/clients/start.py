"""Waits until the programs are ready for time to start, and says what is amiss with them."""

import time
from collections.abc import Iterable, Iterator, Sequence

from mr_sim_bridge.offline.clients import ClientError
from mr_sim_bridge.ros.clients.answers import Answer
from mr_sim_bridge.ros.clients.link import CLOCK, Link
from mr_sim_bridge.ros.clients.pings import Pings
from mr_sim_bridge.ros.clients.program import Program
from mr_sim_core.errors import choices, some_of

_SETTLED, _SETTLED_LAUNCH = 0.3, 1.5  # seconds in which the graph has not changed
_PING_EVERY = 0.25  # seconds; a request is lost if the node has yet to discover us


def await_start(link: Link, pings: Pings, answers: Sequence[Answer]) -> list[str]:
    """Returns the nodes that spin, and so reply to pings."""
    programs, began = link.group.programs, time.monotonic()
    quiet = _SETTLED_LAUNCH if any(each.is_launch for each in programs) else _SETTLED
    changed = pinged = began
    while True:
        before, new, now = link.graph, link.match(), time.monotonic()
        link.check(now=True)
        if new or link.graph != before:
            changed = now
            pings.replies.clear()
        lacking = next(_lacking(link, answers), None)
        if lacking is None:
            # Ours are announced in order, so a node that replies has discovered our topics too.
            nodes = pings.connect(link.graph.nodes)
            silent = sorted((nodes & link.in_the_loop) - pings.replies.keys())
            if not pings.waiting or now - pinged > _PING_EVERY:
                pinged = now
                pings.send([n for n in nodes - pings.replies.keys() if pings.can_reach(n)])
            if not silent and now - changed > quiet:
                return sorted(nodes & pings.replies.keys())
            if silent and not answers and now - changed > 2 * _SETTLED_LAUNCH:
                return sorted(nodes & pings.replies.keys())  # It may sleep until time starts.
            if silent:
                lacking = programs[0], f"did not spin its node {silent[0]}", ""
        if lacking and (now - began > lacking[0].spec.timeout or lacking[0].ended):
            raise _refusal(*lacking)
        time.sleep(0.02)


def parameter_notes(link: Link, pings: Pings, nodes: Sequence[str], patience: float) -> list[str]:
    """ROS ignores a parameter that no node declares, and a launch file can override one."""
    given = {name for program in link.group.programs for name in program.parameters}
    pings.ask_names(nodes)
    if not nodes or not link.wait(lambda: not pings.waiting, patience):
        return []
    names = {node: pings.names(node) for node in nodes}
    asked = {node: sorted(given.intersection(names[node])) for node in nodes}
    pings.ask_values(asked)
    if not link.wait(lambda: not pings.waiting, patience):
        return []
    values = [dict(zip(asked[node], pings.values(node), strict=False)) for node in nodes]
    declared, notes = {name for each in names.values() for name in each}, []
    for program in link.group.programs:
        for name, wanted in program.parameters.items():
            has = [each[name] for each in values if name in each]
            who = f"the client '{program.name}'"
            if not has:
                offer = choices(name, declared).rstrip(".")
                notes.append(f"{who} has not declared the parameter '{name}'. {offer}")
            elif not any(wanted == (list(v) if isinstance(wanted, list) else v) for v in has):
                notes.append(f"{who} has '{name}' as {has[0]!r}, though it was given {wanted!r}")
    return notes


def wiring_notes(link: Link) -> Iterator[str]:
    """A topic that leads nowhere would leave a robot standing, which passes many a test."""
    graph = link.graph
    for topic in sorted(
        graph.subscribers.keys() - graph.publishers.keys() - {*link.offered, CLOCK}
    ):
        offer = choices(topic, link.offered).rstrip(".")
        yield f"a client subscribes to {topic}, which nothing publishes. {offer}"
    if graph.publishers and not any(map(link.bus.is_read, graph.publishers)):
        yield f"nothing in the scene reads what the clients publish: {_some(graph.publishers)}"
    for program in link.group.programs:
        for old, new in program.remaps.items():
            if new not in graph.subscribers and new not in graph.publishers:
                yield f"the client '{program.name}' has no topic '{old}' to remap"


def _lacking(link: Link, answers: Sequence[Answer]) -> Iterator[tuple[Program, str, str]]:
    """A program, what it has yet to do, and what there is instead."""
    graph, programs = link.graph, link.group.programs
    has = f"It subscribes to {_some(graph.subscribers)}, and publishes {_some(graph.publishers)}"
    has = has if graph.nodes else "No ROS node appeared"
    for answer in answers:
        asking = {other.program for other in answers if other.input == answer.input}
        ends = graph.subscribers.get(answer.input)
        if not ends or len(ends.nodes) < len(asking):
            yield answer.program, f"did not subscribe to {answer.input}", has
        if answer.output not in graph.publishers:
            yield answer.program, f"did not advertise {answer.output}", has
    running = [program for program in programs if not program.ended]
    for program in running:
        inputs = [new for new in program.remaps.values() if new in link.offered]
        inputs = [topic for topic in inputs if topic not in graph.publishers]
        if inputs and not graph.subscribers.keys() & inputs:
            yield program, f"did not subscribe to {' or '.join(inputs)}", has
    if not link.in_the_loop:
        offered = f"{has}. The run publishes {_some(link.offered)}"
        yield (running or programs)[0], "did not subscribe to any topic of the run", offered
    if len(graph.nodes) < len(running):
        yield running[-1], "or another started no node", f"There is only {_some(graph.nodes)}"


def _refusal(program: Program, lack: str, instead: str) -> ClientError:
    when = "before it exited" if program.ended else f"within {program.spec.timeout:g} s"
    return program.failure(". ".join(filter(None, [f"{lack} {when}", instead])))


def _some(names: Iterable[str]) -> str:
    return some_of(sorted(names), 12) or "nothing"
