"""What a run did, and whether it is valid. Every host judges by these rules."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mr_sim_core.errors import some_of
from mr_sim_core.expect.judge import Judge
from mr_sim_core.expect.verdict import Verdict
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import SECOND
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.world.interaction_map import ENDED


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


class ClientReport(NamedTuple):
    """Of the clients that have a command."""

    notes: list[str]
    doubt: str  # why the run may not repeat
    output: str  # all that they printed
    failure: str = ""  # the crash, hang or silence that ended the run


class TwinReport(NamedTuple):
    """How far the twin of a take-over can be trusted. Times are seconds of the replay."""

    errors: dict[str, float]  # by topic: the median metres from real returns that were held out
    coverage: dict[str, float]  # by topic: the share of those that the twin returns too
    fitted: bool  # whether the robot's limits and delay come from recorded commands
    left_at: float | None  # when the robot first left the space that the recording saw


@dataclass(frozen=True)
class Summary:
    """Printing it gives the report that the commands print."""

    duration: float  # seconds
    streams: list[Stream]
    interactions: list[Interaction]  # every change of outcome
    notes: list[str]
    problems: list[str]  # why the run is not ``ok``
    expectations: list[Verdict] = field(default_factory=list)  # in the scene's order
    repeatable: bool = False  # whether the same scene and seed are sure to give the same run
    clients: ClientReport | None = field(default=None, compare=False, repr=False)  # of programs
    # Rows of time, x and y of what moved, in an offline run that has expectations.
    paths: dict[str, list[tuple[float, float, float]]] = field(default_factory=dict, repr=False)
    twin: TwinReport | None = None  # of a take-over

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
            lines.append(f"contacts: {some_of(touched, 10)}")
        if self.clients and not self.clients.failure:
            doubt = self.clients.doubt
            lines.append(
                f"not repeatable: {doubt}" if doubt else "repeatable: time waited for every client"
            )
        lines += [f"note: {note}" for note in self.notes]
        lines += [f"passed: {verdict}" for verdict in self.expectations if verdict.passed]
        return "\n".join(lines + [f"FAILED: {problem}" for problem in self.problems])


@dataclass
class Tally:
    """What all the parts of one behaviour did, as plain data that another process can add to."""

    entity: str
    behaviour: str
    placed: int = 0
    augmented: int = 0
    unplaced: dict[str, int] = field(default_factory=dict)  # by reason
    details: dict[str, str] = field(default_factory=dict)  # of each reason's first failure
    raised: bool = False
    needs_input: bool = False
    min_placed: float = 0.0

    def add(self, other: "Tally") -> None:
        self.placed += other.placed
        self.augmented += other.augmented
        self.unplaced = dict(Counter(self.unplaced) + Counter(other.unplaced))
        self.details = other.details | self.details
        self.raised |= other.raised
        self.needs_input |= other.needs_input
        self.min_placed = max(self.min_placed, other.min_placed)


def tallies(runtime: Runtime, commanded: Collection[str]) -> list[Tally]:
    """``commanded`` holds every topic that anything could have published in the run."""
    found = []
    for part in runtime.message_parts.values():
        attached, counts = part.attached, part.reporter.counts
        wires = runtime.wiring.by_owner[attached.key]
        guarded = [wire.guards.topic for wire in wires if wire.guards]
        if guarded and not any(topic in commanded for topic in guarded):
            continue  # Nothing in this run gave it a command to vet.
        done = counts.placed, counts.changed, dict(counts.failures)
        tally = Tally(attached.entity.path, attached.name, *done)
        tally.needs_input = any(wire.role == "stimulus" and wire.required for wire in wires)
        tally.min_placed = 0.0 if runtime.host.live else getattr(attached.params, "min_placed", 0.0)
        found.append(tally)
    for reporter in runtime.reporters():
        attached, counts = reporter.attached, reporter.counts
        details, raised = dict(counts.details), bool(counts.errors)
        found.append(Tally(attached.entity.path, attached.name, details=details, raised=raised))
    return found


def summarise(
    seconds: float,
    parts: Iterable[Tally],
    verdicts: list[Verdict],
    *,
    problems: Sequence[str] = (),
    notes: Sequence[str] = (),
    interactions: Iterable[Interaction] = (),
) -> Summary:
    """``problems`` and ``notes`` are what the host has to add."""
    totals: dict[tuple[str, str], Tally] = {}
    for part in parts:
        name = part.entity, part.behaviour
        totals.setdefault(name, Tally(*name)).add(part)
    streams, found, notes = [], [], list(notes)
    for name, tally in totals.items():
        stream, who = Stream(*name, tally.placed, tally.augmented, tally.unplaced), " ".join(name)
        if stream.total or tally.needs_input:
            streams.append(stream)
            if not stream.placed:
                found.append(f"{who}: no message was placed")
            elif stream.placed < tally.min_placed * stream.total:
                share = f"{stream.placed / stream.total:.1%} of messages were placed"
                found.append(f"{who}: {share}, and min_placed is {tally.min_placed:.1%}")
        notes += [f"{who}: {reason}: {text}" for reason, text in tally.details.items() if text]
        found += [f"{who}: the behaviour raised an exception"] * tally.raised
    found += [*problems, *(str(verdict) for verdict in verdicts if not verdict.passed)]
    return Summary(seconds, streams, list(interactions), notes, found, verdicts)


def summarise_offline(
    runtime: Runtime,
    duration: int,
    interactions: Iterable[Interaction],
    commanded: Collection[str],
    notes: Sequence[str],
    problems: Sequence[str] = (),
    clients: ClientReport | None = None,
) -> Summary:
    """For a host that has the whole graph in one runtime."""
    assert runtime.world
    assert runtime.scenario
    failure = clients.failure if clients else ""
    problems = [*problems, *runtime.scenario.problems]
    if duration and not runtime.world.started:
        problems.append("scenario time never started, since a real robot was never placed")
    judge = next((observer for observer in runtime.observers if isinstance(observer, Judge)), None)
    verdicts = judge.verdicts("a client ended the run" if failure else "") if judge else []
    summary = summarise(
        duration / SECOND,
        tallies(runtime, commanded),
        verdicts,
        problems=problems,
        notes=[*notes, *_skews(runtime), *(clients.notes if clients else ())],
        interactions=interactions,
    )
    if failure:  # What else is amiss follows from it, except what was seen to fail before.
        failed = [str(verdict) for verdict in verdicts if verdict.status == "failed"]
        summary = replace(summary, problems=[failure, *failed])
    repeatable = not (clients and (clients.doubt or failure))
    paths = dict(judge.paths.points) if judge else {}
    return replace(summary, repeatable=repeatable, clients=clients, paths=paths)


def _skews(runtime: Runtime) -> list[str]:
    return [
        f"{robot}'s stamps are {abs(offset) / SECOND:.1f} s "
        f"{'behind' if offset > 0 else 'ahead of'} the recording's clock; stamps were matched"
        for robot, offset in runtime.mirror.clocks.offsets.items()
        if offset
    ]
