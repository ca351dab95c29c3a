"""Expectations of the world's events and of the messages on a topic."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from mr_sim_core.client import Event
from mr_sim_core.commands.events import matches
from mr_sim_core.errors import InputError, choices
from mr_sim_core.expect.checks import ROUNDING, Check
from mr_sim_core.expect.verdict import Status
from mr_sim_core.messages import SECOND, Message
from mr_sim_core.world.world import World


class Sample(NamedTuple):
    margin: float  # negative where it is not as expected
    value: float | None
    time: float
    text: str


class TimedCheck(Check):
    """Each time that `after` happens, a wait begins. It ends `within` seconds later.

    A wait is as good as its best sample, and the verdict is that on the worst wait.
    """

    def look(self, world: World) -> None:
        self.found.until = world.elapsed / SECOND
        self._pass_time(self.found.until)

    def notice(self, event: Event) -> None:
        if isinstance(self.spec.after, str) and self._matches(self.spec.after, event):
            self._begin(event.time)

    @property
    def _waits(self) -> bool:
        """Whether one good sample is enough. If not, all must be good."""
        return True

    def _matches(self, text: str, event: Event) -> bool:
        try:
            return matches(text, event.label)
        except InputError as error:
            self.found.doubt = str(error)
            return False

    def _begin(self, time: float) -> None:
        found = self.found
        found.began = time if found.began is None else found.began
        if self._waits and (self.spec.within is not None or not found.waiting):
            found.waiting.append([time, None])

    def _pass_time(self, now: float) -> None:
        found, after, within = self.found, self.spec.after, self.spec.within
        if found.began is None and not isinstance(after, str) and now >= (after or 0) - ROUNDING:
            self._begin(after or 0.0)
        while (
            found.waiting and within is not None and now > found.waiting[0][0] + within + ROUNDING
        ):
            self._keep_worst(self._outcome(*found.waiting.pop(0)))

    def _outcome(self, start: float, best: list | None) -> Sample:
        end = self.found.until if self.spec.within is None else start + self.spec.within
        missed = f"none came between {start:.2f} s and {end or 0:.2f} s"
        return Sample(*best) if best else Sample(-math.inf, None, end or 0.0, missed)

    def _keep_worst(self, sample: Sample) -> None:
        found = self.found
        if found.margin is None or sample.margin < found.margin:
            found.margin, found.value, found.when, found.other = sample

    def _margin(self) -> float | None:
        return self.found.margin

    def _decide(self) -> tuple[Status, str]:
        found, after = self.found, self.spec.after
        if found.began is None:
            what = f"no event matched '{after}'" if isinstance(after, str) else "the run ended"
            return "unjudged", found.doubt or f"{what}, so the time to judge never came"
        unfinished = ""
        for start, best in found.waiting:
            outcome = self._outcome(start, best)
            over = (
                self.spec.within is None
                or (found.until or 0) >= start + self.spec.within - ROUNDING
            )
            if over or outcome.margin >= -ROUNDING:
                self._keep_worst(outcome)
            else:
                unfinished = f"the run ended too soon after {start:.2f} s"
        if found.margin is not None and found.margin < -ROUNDING:
            unseen = found.doubt and self._waits  # What was missed may have been the good one.
            return (
                ("unjudged", f"{found.doubt}; {found.other}") if unseen else ("failed", found.other)
            )
        if unfinished or found.margin is None:
            return "unjudged", found.doubt or unfinished or f"no message came on {self.spec.topic}"
        return self._throughout(True, found.other)


class EventCheck(TimedCheck):
    unit = "s"

    def notice(self, event: Event) -> None:
        self._pass_time(event.time)
        found, within = self.found, self.spec.within
        if found.waiting and self._matches(self.spec.event or "", event):
            delay = event.time - found.waiting[0][0]
            margin = math.inf if within is None else within - delay
            allowed = "" if within is None else f", with {within:g} s allowed"
            text = f"{event.label} came at {event.time:.2f} s, after {delay:.2f} s{allowed}"
            self._keep_worst(Sample(margin, delay, event.time, text))
            found.waiting.clear()
        super().notice(event)

    def _limit(self) -> float | None:
        return self.spec.within


class TopicCheck(TimedCheck):
    def hear(self, message: Message, now: float) -> None:
        self._pass_time(now)
        found = self.found
        if found.began is None or (self._waits and not found.waiting):
            return
        try:
            sample = self._sample(message, now)
        except InputError as error:
            found.doubt = str(error)
            return
        if not self._waits:
            self._keep_worst(sample)
        for wait in found.waiting:
            if wait[1] is None or sample.margin > wait[1][0]:
                wait[1] = list(sample)

    @property
    def _waits(self) -> bool:
        return self.spec.within is not None

    def _sample(self, message: Message, now: float) -> Sample:
        spec = self.spec
        if spec.field is None:
            return Sample(math.inf, None, now, f"a message came at {now:.2f} s")
        values = _read(message, spec.field)
        if isinstance(spec.equals, str) or any(isinstance(value, str) for value in values[:1]):
            if not all(isinstance(value, str) for value in (spec.equals, *values)):
                raise InputError(f"{spec.field} cannot be compared with {spec.wanted}")
            wrong = [value for value in values if value != spec.equals]
            margin, value = math.inf if len(values) and not wrong else -math.inf, None
            shown = repr([*wrong, *values, ""][0])[:100]
        else:
            margin, value = self._worst_number(np.asarray(values, np.float64))
            shown = f"{value:.4g}"
        required = f"and must be {spec.wanted}"
        if spec.within is not None:
            required += f" within {spec.within:g} s of {self.found.waiting[-1][0]:.2f} s"
        return Sample(margin, value, now, f"{spec.field} was {shown} at {now:.2f} s, {required}")

    def _worst_number(self, numbers: np.ndarray) -> tuple[float, float]:
        """Its margin, and itself. NaN stands for no reading, and fails only if all are NaN."""
        spec, numbers = self.spec, numbers[~np.isnan(numbers)]
        if not len(numbers):
            return -math.inf, math.nan
        low, high = (spec.min, spec.max) if spec.equals is None else [float(spec.equals)] * 2
        least, most = float(numbers.min()), float(numbers.max())
        sides = [(least - low, least)] if low is not None else []
        return min(sides + ([(high - most, most)] if high is not None else []))

    def _margin(self) -> float | None:
        """An equality holds or does not."""
        return self.found.margin if self.spec.equals is None else None

    def _limit(self) -> float | None:
        bounds = [bound for bound in (self.spec.min, self.spec.max) if bound is not None]
        return min(bounds, key=lambda bound: abs(bound - (self.found.value or 0)), default=None)


def _read(message: Message, field: str) -> Any:
    """The numbers or texts at a path. An array without an index gives those of all its items."""
    found: Any = [message]
    for word in re.findall(r"-?\w+", field):
        if word.lstrip("-").isdigit():
            try:
                found = [array[int(word)] for array in found]
            except (IndexError, TypeError):
                raise InputError(f"{field}: there is no item {word}") from None
            continue
        found = _items(found)
        names = (
            [n for n in getattr(found[0], "__dataclass_fields__", ()) if n[0] != "_"]
            if len(found)
            else [word]
        )
        if word not in names:
            kind = message.__msgtype__
            raise InputError(f"{kind} has no field {field}. {choices(word, names)}".rstrip("."))
        found = [getattr(item, word) for item in found]
    found = _items(found)
    if len(found) and hasattr(found[0], "__msgtype__"):
        raise InputError(f"{field} is a {found[0].__msgtype__}. Name one of its fields")
    return found


def _items(values: list) -> Any:
    if values and isinstance(values[0], np.ndarray):
        return np.concatenate(values)
    return (
        [item for each in values for item in each]
        if values and isinstance(values[0], list)
        else values
    )
