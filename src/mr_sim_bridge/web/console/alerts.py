"""What someone beside the robot must know at once, in plain words: faults, and holds."""

from collections.abc import Iterator, Sequence

from mr_sim_bridge.web.console.moment import Entry, Moment, Vital
from mr_sim_core.errors import some_of
from mr_sim_core.scene.entity import Attached
from mr_sim_core.scene.tree import Scene

FAULTS = "stale", "error"  # levels of health
_NO_INPUT = "no usable input, likely because its source has stopped or uses another topic"
_LATCHED = "held until released: "
_STOPS = ("stopped at", "held back at", "held above")


def guards_of(scene: Scene) -> list[Attached]:
    """The behaviours that a hold of the world reaches."""
    return [
        each
        for each in scene.behaviours
        if each.params.enabled
        if any(getattr(port, "guards", None) for port in each.declared.ports().values())
    ]


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def faults(moment: Moment) -> list[str]:
    """One sentence for each cause, which names all that it has hit. A hold is no fault."""
    if moment.state == "silent":
        return [
            f"The world has been silent for {duration(moment.silence)}: its process hangs, has "
            "ended or is cut off. Nothing here is live."
        ]
    by_cause: dict[str, list[Vital]] = {}
    for vital in moment.health:
        if vital.level in FAULTS and not vital.text.removeprefix("failed: ").startswith("held"):
            cause = vital.text.rstrip(".")
            cause = _NO_INPUT if cause.endswith("is stale") else cause
            by_cause.setdefault(cause, []).append(vital)
    return [
        f"{some_of([vital.name for vital in hit], 3)}: {cause}. "
        f"It has lasted {duration(max(vital.lasted or 0 for vital in hit))}."
        for cause, hit in by_cause.items()
    ]


def holds(moment: Moment, guards: Sequence[Attached]) -> Iterator[str]:
    """For each robot that is held: who holds it, why, and what lets it go."""
    standing = {(entry.entity, entry.behaviour): entry for entry in moment.standing}
    for guard in guards if moment.state != "silent" else ():
        robot = guard.entity.path
        watchdog, own = standing.get((robot, "watchdog")), standing.get((robot, guard.name))
        if watchdog and watchdog.level == "failed":
            yield (
                f"The watchdog holds {robot}, because its {guard.name} is silent. Once the "
                "guard's process runs again, the robot goes on, or else waits for Let go."
            )
        elif own and (words := _hold(own)):
            yield words


def waits_for_release(moment: Moment, guards: Sequence[Attached]) -> bool:
    names = {(guard.entity.path, guard.name) for guard in guards}
    return any(e[1:3] in names and "release" in e.reason + e.detail for e in moment.standing)


def _hold(entry: Entry) -> str:
    begins, reason = f"Its {entry.behaviour} holds {entry.entity}", entry.reason
    if reason.startswith(_LATCHED):
        cause = reason.removeprefix(_LATCHED)
        return f"{begins}, after {cause}. See that the way is clear, and press Let go."
    if reason.startswith(_STOPS):
        others = f" ({', '.join(entry.others)})" if entry.others else ""
        return f"{begins}: it is {reason}{others}. It goes on when it is steered away."
    if not reason.startswith("held: "):
        return ""
    cause = reason.removeprefix("held: ")
    if "world is held" in cause:
        return f"{begins}, because someone has asked for a hold. Press Let go to end it."
    then = "Press Resume" if "paused" in cause else "It goes on when that is over"
    return f"{begins}, because {cause}. {then}. After a long hold, press Let go too."
