"""What a replay or a simulation did."""

from dataclasses import dataclass, field

from mr_sim_bridge.offline.bus import OfflineHost
from mr_sim_core.expect.judge import Judge
from mr_sim_core.expect.verdict import Verdict
from mr_sim_core.interaction import Interaction
from mr_sim_core.interaction_map import ENDED
from mr_sim_core.messages import SECOND
from mr_sim_core.reporting import Reporter
from mr_sim_core.runtime import Runtime


@dataclass(frozen=True)
class Stream:
    """What one behaviour did with its messages, or with the ticks of its rate."""

    entity: str
    behaviour: str
    placed: int
    augmented: int  # of those placed, how many it changed or made
    unplaced: dict[str, int]  # by reason

    @property
    def total(self) -> int:
        return self.placed + sum(self.unplaced.values())


@dataclass(frozen=True)
class Summary:
    """Printing it gives the report that the commands print."""

    duration: float  # seconds
    streams: list[Stream]
    interactions: list[Interaction]  # every change of outcome
    notes: list[str]
    problems: list[str]  # why the run is not ``ok``
    expectations: list[Verdict] = field(default_factory=list)  # in the scene's order

    @property
    def ok(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        lines = [f"{self.duration:.1f} s"]
        for stream in self.streams:
            lost = stream.total - stream.placed
            lines.append(
                f"{stream.entity} {stream.behaviour}: {stream.total} messages, "
                f"{stream.augmented} augmented or made, "
                f"{stream.placed - stream.augmented} untouched, {lost} not placed"
            )
            lines += [f"  {count} x {reason}" for reason, count in stream.unplaced.items()]
        touched = {
            f"{item.entity} with {item.outcome.others[0]} ({item.outcome.level})": None
            for item in self.interactions
            if item.behaviour == "contact" and item.outcome.reason != ENDED
        }
        if touched:
            more = f" and {len(touched) - 10} more" if len(touched) > 10 else ""
            lines.append(f"contacts: {', '.join(list(touched)[:10])}{more}")
        lines += [f"note: {note}" for note in self.notes]
        lines += [f"passed: {verdict}" for verdict in self.expectations if verdict.passed]
        return "\n".join(lines + [f"FAILED: {problem}" for problem in self.problems])


def summarise(host: OfflineHost, duration: int, notes: list[str], commanded: set[str]) -> Summary:
    """``commanded`` holds every topic that anything could have published in the run."""
    runtime = host.runtime
    assert runtime.world
    streams, problems, notes = [], [], list(notes)
    for stages in runtime.stages.values():
        attached, counts = stages.attached, stages.reporter.counts
        name = attached.entity.path, attached.name
        stream = Stream(*name, counts.placed, counts.changed, dict(counts.failures))
        wires = runtime.wiring.by_owner[attached.key]
        needs_input = any(wire.role == "stimulus" and wire.required for wire in wires)
        least = getattr(attached.params, "min_placed", 0.0)
        guarded = {wire.guards.topic for wire in wires if wire.guards}
        if guarded and not guarded & commanded:
            continue  # Nothing in this run gave it a command to vet.
        if not stream.placed and (stream.total or needs_input):
            problems.append(f"{' '.join(name)}: no message was placed")
        elif stream.placed < least * stream.total:
            share = f"{stream.placed / stream.total:.1%} of messages were placed"
            problems.append(f"{' '.join(name)}: {share}, and min_placed is {least:.1%}")
        if stream.total or needs_input:
            streams.append(stream)
    for reporter in runtime.reporters():
        notes += _details(reporter)
        if reporter.counts.errors:
            problems.append(f"{reporter.who}: the behaviour raised an exception")
    problems += runtime.director.problems if runtime.director else []
    if duration and not runtime.world.started:
        problems.append("scenario time never started, since a real robot was never placed")
    judges = [observer for observer in runtime.observers if isinstance(observer, Judge)]
    verdicts = [verdict for judge in judges for verdict in judge.verdicts()]
    notes += _skews(runtime)
    problems += shortfalls(verdicts)
    return Summary(duration / SECOND, streams, list(host.interactions), notes, problems, verdicts)


def shortfalls(verdicts: list[Verdict]) -> list[str]:
    return [str(verdict) for verdict in verdicts if not verdict.passed]


def _details(reporter: Reporter) -> list[str]:
    details = reporter.counts.details.items()
    return [f"{reporter.who}: {reason}: {detail}" for reason, detail in details if detail]


def _skews(runtime: Runtime) -> list[str]:
    return [
        f"{robot}'s stamps are {abs(offset) / SECOND:.1f} s "
        f"{'behind' if offset > 0 else 'ahead of'} the recording's clock; stamps were matched"
        for robot, offset in runtime.mirror.clocks.offsets.items()
        if offset
    ]
