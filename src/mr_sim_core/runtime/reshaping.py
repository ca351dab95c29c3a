"""Sends the pieces of the surroundings that this process builds to all the others."""

from collections.abc import Callable

from mr_sim_core.messages import SECOND
from mr_sim_core.runtime.notes import Note, Reshaped
from mr_sim_core.world.surroundings import Pieces, Surroundings

_MOST_BYTES = 60_000  # of the pieces in one note, unless one alone is larger
_REPEAT = SECOND // 4


class PieceSender:
    """What has changed goes at once. All is repeated in turn, for a process that starts later."""

    def __init__(self, send: Callable[[Note], None]) -> None:
        self._send, self._due = send, 0
        self.turns: dict[str, int] = {}  # by the key of each behaviour that has built any

    def send_changes(self, key: str, old: Pieces, new: Pieces) -> None:
        self.turns.setdefault(key, 0)
        names = [name for name, text in new.items() if old.get(name) != text]
        done = self._send_some(key, new, names)
        while done < len(names):
            done += self._send_some(key, new, names[done:])

    def repeat(self, surroundings: Surroundings, steady: int) -> None:
        if steady < self._due:
            return
        self._due = steady + _REPEAT
        for key in self.turns.keys() & surroundings.pieces.keys():
            pieces = surroundings.pieces[key]
            first = self.turns[key] if self.turns[key] < len(pieces) else 0
            self.turns[key] = first + self._send_some(key, pieces, list(pieces)[first:])

    def _send_some(self, key: str, pieces: Pieces, names: list[str]) -> int:
        """One note, with the first few of the named pieces. Returns how many."""
        chosen, size = dict[str, str](), 0
        for name in names:
            if (size := size + len(pieces[name])) > _MOST_BYTES and chosen:
                break
            chosen[name] = pieces[name]
        self._send(Reshaped(key, chosen, " ".join(pieces)))
        return len(chosen)
