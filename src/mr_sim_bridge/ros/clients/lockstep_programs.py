"""Runs programs on an offline run's clock: time waits for their answers, or keeps to a pace."""

import struct
import time
from collections.abc import Collection, Mapping

from mr_sim_bridge.offline.bus import Bus, Client, Sent
from mr_sim_bridge.ros.clients.answers import Answer
from mr_sim_bridge.ros.clients.group import ProgramGroup
from mr_sim_bridge.ros.clients.link import CLOCK, Link
from mr_sim_bridge.ros.clients.pings import Pings
from mr_sim_bridge.ros.clients.start import await_start, parameter_notes, wiring_notes
from mr_sim_bridge.summary import ClientReport
from mr_sim_core.errors import InputError, choices
from mr_sim_core.messages import SECOND

_CLOCK_MESSAGE = struct.Struct("<4siI")
_FINE, _COARSE = SECOND // 100, SECOND // 10  # the clock's steps, with timers and without
# Seconds of wall time:
_FIRST_ANSWER, _NEXT_TRY = 3.0, 0.5  # after which time moves on, if there has been no answer yet
_LATE_TIMER = 1.0  # for a timer that is due; rclcpp reads the clock on a thread of its own
_MATCH_EVERY = 0.25
_MOST_BEHIND = 0.1  # that a paced run makes up for


class LockstepPrograms(Client):
    """The programs handle each message, and each tick of the clock, before the next is sent."""

    def __init__(self, group: ProgramGroup) -> None:
        self._group, self._pings = group, Pings(group.node)
        self._answers = [
            Answer(program, CLOCK if timer else program.topic(given), program.topic(output), timer)
            for program in group.programs
            for given, output in program.spec.answers.items()
            for timer in [given.lstrip("/") == "clock"]
        ]
        specs = [program.spec for program in group.programs]
        paces = [spec.pace or 1.0 for spec in specs if spec.pace or not spec.answers]
        self._pace = min(paces, default=None)
        self._timeout = group.timeout
        self._notes: list[str] = []
        self._unrepeatable = [
            f"the client '{program.name}' has no 'answers', so time did not wait for it"
            for program in group.programs
            if not program.spec.answers
        ]
        self._nodes: list[str] = []
        self._link: Link | None = None
        self._told: int | None = None  # the last time on /clock
        self._behind = 0.0  # seconds of wall time

    def join(self, bus: Bus, offered: Mapping[str, bool], now: int) -> None:
        for answer in self._answers:
            if answer.input not in (*offered, CLOCK):
                raise InputError(
                    f"The client '{answer.program.name}' answers {answer.input}, which nothing in "
                    f"this run publishes. {choices(answer.input, [*offered, CLOCK])}"
                )
        self._link = link = Link(self._group, bus, offered, self._send)
        link.awaited = {answer.output for answer in self._answers}
        self._now, self._first, self.due = now, now, now
        self._nodes = await_start(link, self._pings, self._answers)
        early = [t for t in link.collect(now) if not link.graph.publishers[t].latched]
        self._suspect(early, "while the clock stood still")
        self._notes += parameter_notes(link, self._pings, self._nodes, self._timeout)
        self.writes = set(link.graph.publishers)
        self._doubt_unpinged(link)
        self._matched = self._pinged = time.monotonic()
        self._anchor = time.monotonic(), now

    def tick(self, now: int) -> None:
        if now >= self.due:
            self._move_to(now)

    def check(self) -> None:
        self.link.check(now=True)
        for answer in self._answers:
            if not answer.count:
                raise answer.program.failure(f"never published on {answer.output}")

    def report(self) -> ClientReport:
        notes, doubts = list(self._notes), list(self._unrepeatable)
        if self._link and self._told is not None:
            notes += [*self._link.notes, *wiring_notes(self._link)]
        if self._behind > 1:
            notes.append(f"the run could not keep its pace, and took {self._behind:.0f} s longer")
        for answer in self._answers:
            if not answer.is_regular(_FINE):
                doubts.append(f"{answer.output} came at uneven times, as from a wall timer")
        return ClientReport(notes, next(iter(doubts), ""), self._group.output)

    @property
    def link(self) -> Link:
        assert self._link
        return self._link

    def _send(self, sent: Sent) -> None:
        self._move_to(sent.time)
        self._suspect(self.link.collect(self._now), "when nothing had prompted it")
        if self.link.publish(sent) and self._answers:
            came = self._settle(rounds=1)
            for answer in self._answers:
                if answer.input == sent.topic and not answer.by_timer and answer.output not in came:
                    came += self._await_answer(answer)

    def _move_to(self, now: int) -> None:
        if self._told is not None and now <= self._told:
            return
        link = self.link
        self._keep_pace(now)
        self._look_after()
        self._suspect(link.collect(self._now), "when nothing had prompted it")
        self._now = self._told = now
        link.when = f"at {(now - self._first) / SECOND:.2f} s"
        link.node.publish(CLOCK, _CLOCK_MESSAGE.pack(b"\0\1\0\0", *divmod(now, SECOND)))
        if self._answers:
            came = self._settle(rounds=2)  # One round sets a node's clock, and one runs its timers.
            for answer in self._answers:
                if answer.output not in came and answer.falls_due(now):
                    came += self._await(answer, _LATE_TIMER)
                if answer.output in came and (answer.by_timer or answer.count == 1):
                    answer.fired(now)
        step = _FINE if self._pace or any(each.by_timer for each in self._answers) else _COARSE
        self.due = now - now % step + step

    def _settle(self, rounds: int) -> list[str]:
        """Waits until the nodes are idle. Returns the topic of each message that they published."""
        link, pings, came = self.link, self._pings, []

        def idle() -> bool:
            replied = not pings.waiting
            came.extend(link.collect(self._now))
            return replied

        for _ in range(rounds + min(len(self._nodes) - 1, 3)):  # They may publish to each other.
            self._ping(self._nodes)
            while not link.wait(idle, _MATCH_EVERY):
                self._check_pings()
        for answer in self._answers:
            answer.count += answer.output in came
        return came

    def _await(self, answer: Answer, seconds: float) -> list[str]:
        """For an output that comes from another thread, or by way of other nodes."""
        link, came = self.link, []

        def answered() -> bool:
            came.extend(link.collect(self._now))
            return answer.output in came

        if link.wait(answered, seconds):
            for each in self._answers:
                each.count += each.output in came
            came += self._settle(rounds=1)
        return came

    def _await_answer(self, answer: Answer) -> list[str]:
        """Before its first answer a node may lack other inputs, or turn out to have a timer."""
        timeout, first = answer.program.spec.timeout, not answer.count
        patience = (_NEXT_TRY if answer.skipped else _FIRST_ANSWER) if first else timeout
        came = self._await(answer, min(patience, timeout))
        if answer.output in came:
            if first and answer.skipped:
                self._unrepeatable.append(f"time moved on before the first {answer.output} came")
            return came
        answer.skipped, answer.waited = answer.skipped + 1, answer.waited + patience
        if first and answer.waited < timeout:
            return came
        raise answer.program.failure(
            f"did not answer {answer.input} on {answer.output} within {timeout:g} s, "
            f"{self.link.when}. If it does not answer every message, write "
            f"answers: {{clock: {answer.output}}}"
        )

    def _keep_pace(self, now: int) -> None:
        if self._pace is None:
            return
        wall, simulated = self._anchor
        left = wall + (now - simulated) / SECOND / self._pace - time.monotonic()
        if left < -_MOST_BEHIND:
            self._anchor, self._behind = (time.monotonic(), now), self._behind - left
        elif left > 0:
            time.sleep(left)

    def _look_after(self) -> None:
        """Finds crashes, hangs and new topics, now and then."""
        link, wall = self.link, time.monotonic()
        link.check()
        if wall - self._matched < _MATCH_EVERY:
            return
        self._matched = wall
        for topic in link.match():
            self._unrepeatable.append(f"a client began to use {topic} only {link.when}")
        self.writes |= link.graph.publishers.keys()
        if not self._answers:
            self._check_pings()
            if not self._pings.waiting:
                self._ping(link.in_the_loop.intersection(self._nodes))

    def _ping(self, nodes: Collection[str]) -> None:
        self._pinged = time.monotonic()
        self._pings.send(nodes)

    def _check_pings(self) -> None:
        """A node may have ended in good order. One that is still there must reply in time."""
        present = self.link.node.nodes()
        self._nodes = [node for node in self._nodes if node in present]
        self._pings.keep_only(present)
        if (waiting := self._pings.waiting) and time.monotonic() - self._pinged > self._timeout:
            raise self._group.hang(waiting[0], self.link.graph, self.link.when)

    def _suspect(self, topics: list[str], when: str) -> None:
        read = next(filter(self.link.matters, topics), None)
        if read and not self._unrepeatable:
            advice = "If it goes by the wall clock, give it a 'pace' in place of 'answers'"
            self._unrepeatable.append(f"a client published on {read} {when}. {advice}")

    def _doubt_unpinged(self, link: Link) -> None:
        """Without pings, only the answer itself shows that a node has handled a message."""
        answered = {answer.input for answer in self._answers if not answer.by_timer}
        timers = any(answer.by_timer for answer in self._answers)
        for topic, ends in link.graph.subscribers.items():
            if topic in link.offered and (timers or topic not in answered):
                for node in sorted(set(ends.nodes) - set(self._nodes)):
                    self._unrepeatable.append(
                        f"the node {node} serves no parameters, so it is not known when it had "
                        f"handled {topic}"
                    )
