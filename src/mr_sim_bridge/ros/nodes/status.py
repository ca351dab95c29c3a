"""The health of each node, as diagnostic messages."""

import statistics
from collections.abc import Sequence

from mr_sim_bridge.diagnostics import ERROR, OK, STALE, WARN, Status, status
from mr_sim_bridge.ros.input_topic import InputTopic
from mr_sim_core.messages import SECOND
from mr_sim_core.runtime.message_part import MessagePart
from mr_sim_core.runtime.runtime import Runtime


class Health:
    """One node's diagnostics. Rates are taken between one call and the next."""

    def __init__(self, runtime: Runtime, node_name: str) -> None:
        self._runtime, self._name = runtime, node_name
        self._marks: dict[str, tuple[int, int]] = {}

    def world(self) -> Status:
        world = self._runtime.world
        assert world
        values = {
            "rate_hz": f"{self._rate('steps', max(world.elapsed, 0) // world.dt):.1f}",
            "scenario_time_s": f"{max(world.elapsed, 0) / SECOND:.2f}",
            "entities": len(world.scene.entities) - 1,
            "contacts": len(world.interactions.contacts),
        }
        if world.started:
            return status(OK, self._name, "running", "world", values)
        awaited = "every real robot's pose" if self._runtime.may_start else "the start service"
        if self._runtime.awaited:
            awaited = f"these processes to be active: {', '.join(sorted(self._runtime.awaited))}"
        return status(WARN, self._name, f"waiting for {awaited}", "world", values)

    def behaviour(self, part: MessagePart, inputs: Sequence[InputTopic]) -> Status:
        attached, counts = part.attached, part.reporter.counts
        failed, latencies = counts.failures.total(), list(counts.latencies)
        handled = counts.placed + failed
        rate = self._rate(attached.key, handled or sum(topic.received for topic in inputs))
        values = {
            "rate_hz": f"{rate:.1f}",
            "added_latency_ms": f"{statistics.median(latencies or [0]) / 1e6:.3f}",
            "added_latency_max_ms": f"{max(latencies, default=0) / 1e6:.3f}",
            "placed": counts.placed,
            "augmented": counts.changed,
            "not_placed": failed,
            "dropped": _dropped(counts.dropped, inputs),
        }
        if offset := self._runtime.mirror.offset(attached.entity.clock):
            values["clock_offset_s"] = f"{offset / SECOND:.3f}"
        values |= {f"not_placed: {reason}": count for reason, count in counts.failures.items()}
        failing = self._rate(f"{attached.key} failures", failed) > 0
        level, text = self._verdict(part, inputs, failing)
        return status(level, f"{self._name}: {attached.name}", text, attached.entity.path, values)

    def _verdict(
        self, part: MessagePart, inputs: Sequence[InputTopic], failing: bool
    ) -> tuple[int, str]:
        last = part.reporter.last
        reason = ""
        if last and last.outcome.level == "failed":
            reason = f"{last.outcome.reason}: {last.detail}".removesuffix(": ")
        problem = next((reader.problem for reader in inputs if reader.problem), "")
        if stale := self._runtime.staleness(part.attached):
            return (ERROR, reason) if failing and reason else (STALE, problem or stale)
        return (
            (WARN, reason or "some messages were not placed") if failing else (OK, problem or "ok")
        )

    def _rate(self, key: str, count: int) -> float:
        now = self._runtime.host.steady()
        before, then = self._marks.get(key, (count, now - 1))
        self._marks[key] = count, now
        return max(count - before, 0) * SECOND / (now - then)


def _dropped(skipped: int, inputs: Sequence[InputTopic]) -> str:
    known = skipped + sum(reader.dropped for reader in inputs)
    if any(reader.uncounted for reader in inputs):
        return f"at least {known}" if known else "unknown"
    return str(known)
