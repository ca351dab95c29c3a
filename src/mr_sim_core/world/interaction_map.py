"""The pairs of entities in contact, and whose behaviours must hear of each."""

from collections.abc import Callable, Iterable

from mr_sim_core.interaction import Contact, Interaction, Outcome
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene

_LINGER = 100_000_000  # nanoseconds; a contact that chatters is one contact

Pair = tuple[str, str]


class InteractionMap:
    """Reports a contact when it begins, when its outcome changes and when it ends."""

    def __init__(self, scene: Scene, report: Callable[[Interaction], None]) -> None:
        self._scene, self._report = scene, report
        self.contacts: list[Contact] = []  # the deepest point of each pair
        self.open: dict[Pair, tuple[Outcome, int]] = {}

    def update(
        self,
        points: Iterable[Contact],
        time: int,
        respond: Callable[[Entity, Contact], Outcome | None],
    ) -> None:
        """``respond`` calls an entity's behaviours. A hit on a child reaches its parents."""
        deepest: dict[Pair, Contact] = {}
        for point in points:
            contact = self._oriented(point)
            pair = contact.entity, contact.other
            if pair not in deepest or contact.distance < deepest[pair].distance:
                deepest[pair] = contact
        self.contacts = list(deepest.values())
        for pair, contact in deepest.items():
            answers = [
                respond(entity, side)
                for side in (contact, contact.flipped())
                for entity in self._scene[side.entity].lineage
            ]
            outcome = next(filter(None, answers), None) or self._unanswered(*pair)
            outcome = outcome._replace(others=(contact.other,))
            if pair not in self.open or self.open[pair][0] != outcome:
                self._report(Interaction(time, contact.entity, "contact", outcome))
            self.open[pair] = outcome, time
        for pair, (outcome, seen) in list(self.open.items()):
            if time - seen > _LINGER:
                del self.open[pair]
                self._report(Interaction(time, pair[0], "contact", outcome._replace(reason=ENDED)))

    def _oriented(self, contact: Contact) -> Contact:
        """With the more active entity first: a robot before what it hits."""
        first, second = self._scene[contact.entity], self._scene[contact.other]
        return contact if _rank(first) <= _rank(second) else contact.flipped()

    def _unanswered(self, path: str, other_path: str) -> Outcome:
        first, second = self._scene[path], self._scene[other_path]
        if first.assembly.dynamic or second.assembly.dynamic:
            return Outcome.full("physics responds")
        if first.real and second.real:
            return Outcome.full("both are real")
        return Outcome.partial("only reported: nothing stops either")


ENDED = "ended"


def _rank(entity: Entity) -> tuple[bool, bool, bool, int]:
    whole = entity.assembly
    return (
        not (whole.real and whole.behaviours),
        not whole.behaviours,
        not whole.dynamic,
        entity.index,
    )
