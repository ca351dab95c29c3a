"""What the doctor finds."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["problem", "note", "ok"]
    text: str
    mend: str = ""

    def __str__(self) -> str:
        label = "PROBLEM" if self.level == "problem" else self.level
        return f"{label:<8} {self.text}" + (f"\n{'':<8} {self.mend}" if self.mend else "")


def problem(text: str, mend: str) -> Finding:
    return Finding("problem", text, mend)


def note(text: str, mend: str = "") -> Finding:
    return Finding("note", text, mend)
