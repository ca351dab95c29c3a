"""Interactions and health, from diagnostic messages or straight from a runtime."""

from collections import deque
from collections.abc import Iterator

from mr_sim_bridge.web.console.moment import Entry, Vital
from mr_sim_bridge.web.console.sources.health import Faults
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import SECOND, Message
from mr_sim_core.names import Names
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.world.interaction_map import ENDED

SHOWN = 100  # entries of the log
_LEVELS = ("ok", "warn", "error", "stale")


class OutcomeLog:
    """Nodes repeat their standing outcomes. Only a change is an entry."""

    def __init__(self, most: int | None = SHOWN) -> None:
        self.entries: deque[Entry] = deque(maxlen=most)
        self.standing: dict[tuple[str, ...], Entry] = {}

    def add(self, entry: Entry) -> None:
        contact = entry.behaviour == "contact"
        key = (entry.entity, entry.behaviour, *(entry.others if contact else ()))
        last = self.standing.get(key)
        if last and (last.level, last.reason, last.others) == entry[3:6]:
            return
        self.entries.append(entry)
        self.standing[key] = entry
        if contact and entry.reason == ENDED:
            del self.standing[key]


def entry_of(item: Interaction, time: float) -> Entry:
    return Entry(time, item.entity, item.behaviour, *item.outcome, item.detail)


def entries_in(array: Message, time: float) -> Iterator[Entry]:
    for status in array.status:
        values = _values(status)
        if "outcome" in values:
            words = (values.get(key, "") for key in ("entity", "behaviour", "outcome", "reason"))
            entity, behaviour, level, reason = words
            others = tuple(filter(None, values.get("others", "").split(",")))
            yield Entry(time, entity, behaviour, level, reason, others, values.get("detail", ""))


def vitals_in(array: Message, names: Names) -> Iterator[Vital]:
    """Drivers and other graphs share /diagnostics. Only this graph's statuses are taken."""
    prefix = names.node("")
    for status in array.status:
        if status.name.startswith(prefix):
            name = status.name.removeprefix(prefix).replace("/", ".").replace(": ", " ")
            level = _LEVELS[status.level] if 0 <= status.level < len(_LEVELS) else "error"
            yield Vital(name, level, status.message, _values(status))


class Checkup:
    """The health of an offline runtime. Its clock stands still in a stage, so it has no latency."""

    def __init__(self) -> None:
        self._counts: dict[str, tuple[int, int]] = {}
        self._time: int | None = None
        self._vitals: list[Vital] = []
        self._faults = Faults()

    def vitals(self, runtime: Runtime) -> list[Vital]:
        """They are taken anew once a second."""
        if self._time is not None and 0 <= runtime.now - self._time < SECOND:
            return self._vitals
        span = None if self._time is None else (runtime.now - self._time) / SECOND
        self._time, self._vitals = runtime.now, []
        for key, part in runtime.message_parts.items():
            counts, last = part.reporter.counts, part.reporter.last
            failed = counts.failures.total()
            handled, failed_before = self._counts.get(key, (0, 0))
            self._counts[key] = counts.placed + failed, failed
            values = {"not_placed": str(failed)}
            if span and counts.placed + failed:
                values["rate_hz"] = f"{max(counts.placed + failed - handled, 0) / span:.1f}"
            level, text = "ok", "ok"
            if stale := runtime.staleness(part.attached):
                level, text = ("stale", stale) if span else ("warn", "no report yet")
            elif failed > failed_before and last and last.outcome.level == "failed":
                level, text = "warn", last.outcome.reason
            self._vitals.append(Vital(part.reporter.who, level, text, values))
        self._vitals = self._faults.timed(self._vitals, runtime.now / SECOND)
        return self._vitals


def _values(status: Message) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}
