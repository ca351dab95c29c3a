"""Says what will go wrong with a scene on a graph or a bag, and how to mend it."""

import statistics
from collections.abc import Iterator

from mr_sim.doctor.findings import Finding, note, problem
from mr_sim.doctor.sample import BagSample
from mr_sim.doctor.topology import check_graph
from mr_sim_bridge.offline.replay import Replay
from mr_sim_core.errors import choices
from mr_sim_core.frames.clocks import SAME_CLOCK
from mr_sim_core.messages import SECOND, stamp_of
from mr_sim_core.runtime.message_part import time_offset
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.tree import Scene

_ENOUGH = 0.8  # of a stream's messages must be placed; those at a sample's ends cannot be


def diagnose(scene: Scene, wiring: Wiring, sample: BagSample) -> list[Finding]:
    found = [*_inputs(wiring, sample), *_clocks(wiring, sample), *_trial(scene, wiring, sample)]
    if sample.graph is not None:
        found += check_graph(wiring, sample.graph)
    return list(dict.fromkeys(found))


def _inputs(wiring: Wiring, sample: BagSample) -> Iterator[Finding]:
    types = sample.types
    for wire in wiring.external:
        who = f"{wire.owner.entity.path} {wire.owner.name}"
        fitting = [topic for topic, kind in types.items() if kind in wire.types]
        offer = choices(wire.topic, fitting) if fitting else f"No topic is {wire.expected}."
        if wire.expected.endswith("/CameraInfo"):
            offer += " Name the calibration's topic as 'info', or give the camera a 'lens'."
        if wire.topic not in types:
            if wire.required:
                where = "The bag has no" if sample.graph is None else "Nothing publishes"
                yield problem(f"{where} {wire.topic}, which {who} reads.", offer)
        elif types[wire.topic] not in wire.types:
            yield problem(
                f"{wire.topic} is {types[wire.topic]}, but {who} reads {wire.expected}.", offer
            )


def _clocks(wiring: Wiring, sample: BagSample) -> Iterator[Finding]:
    """Compares each stream's stamps with those of its robot's pose, by way of the receive time."""
    leads: dict[str, tuple[str, float]] = {}
    for wire in sorted(wiring.external, key=lambda wire: wire.role != "pose"):
        stamped = [(stamp_of(m), time) for time, m in sample.messages(wire.topic) if stamp_of(m)]
        if not stamped or wire.role == "side" or not wire.required:
            continue
        lead = statistics.median(stamp - time for stamp, time in stamped) + time_offset(wire.owner)
        first, base = leads.setdefault(wire.owner.entity.clock, (wire.topic, lead))
        if abs(lead - base) > SAME_CLOCK:
            offset = (time_offset(wire.owner) + base - lead) / SECOND
            yield problem(
                f"The stamps of {wire.topic} are {_relative(lead - base)} those of {first}.",
                f"Synchronise the drivers' clocks, or give {wire.owner.entity.path} "
                f"{wire.owner.name} 'time_offset: {offset:.2f}'.",
            )
        elif first == wire.topic and abs(lead) > SAME_CLOCK:
            yield note(
                f"The stamps of {first} are {_relative(lead)} the receiving clock.",
                "mr_sim estimates the offset. In a simulation or a played bag, set use_sim_time.",
            )


def _relative(lead: float) -> str:
    return f"{abs(lead) / SECOND:.2f} s {'ahead of' if lead > 0 else 'behind'}"


def _trial(scene: Scene, wiring: Wiring, sample: BagSample) -> Iterator[Finding]:
    """Runs the scene on the sample, which finds what is wrong with frames and calibration."""
    run = Replay(scene, sample.reader, wiring.names, duration=sample.seconds, strict=False)
    for _ in run.run([], lambda *original: None):
        pass
    for part in run.host.runtime.message_parts.values():
        reporter, wires = part.reporter, wiring.by_owner[part.attached.key]
        counts, total = reporter.counts, reporter.counts.placed + reporter.counts.failures.total()
        if not total or any(wire.guards for wire in wires):
            continue
        if counts.placed >= _ENOUGH * total or (counts.placed and total - counts.placed <= 2):
            yield Finding("ok", f"{reporter.who} placed {counts.placed} of {total} messages.")
            continue
        reason = counts.failures.most_common(1)[0][0]
        detail = counts.details[reason].removesuffix(".")
        yield problem(
            f"{reporter.who} placed {counts.placed} of {total} messages: {reason}.",
            f"{detail}." if detail else "",
        )
    yield from (note(text) for text in sample.reader.notes)
