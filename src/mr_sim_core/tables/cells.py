"""Numbers and times, as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable
from datetime import timezone

from dateutil.parser import isoparse

_MISSING = {"", "-", "--", "na", "n/a", "null", "none", "nan"}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
_SPELLING = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\uff0e": ".", **dict.fromkeys(" \xa0\u202f\u2009'\u2019°")}
)
_NUMBER = re.compile(r"[+-]?(?=[.,]?\d)[\d.,]+([eE][+-]?\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_DAY_FIRST = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip().translate(_SPELLING)))


def id_text(given: object) -> str:
    """Some data sets write the id 7 as 7.0."""
    whole, _, fraction = str(given).strip().partition(".")
    return whole if whole.isdigit() and not fraction.strip("0") else str(given).strip()


def decimal_mark(cells: Iterable[str], delimiter: str | None) -> str:
    """The mark that most cells prove. Raises ValueError where they could be read two ways."""
    proofs, doubts = {".": 0, ",": 0}, {}
    for cell in filter(is_number, cells):
        text = cell.strip().translate(_SPELLING)
        marks = [mark for mark in text if mark in ".,"]
        if _EITHER.fullmatch(text):
            doubts[marks[0]] = text
        elif marks and marks.count(marks[-1]) == 1:
            proofs[marks[-1]] += 1
    if any(proofs.values()):
        return "," if proofs[","] > proofs["."] else "."
    if "," in doubts and ("." in doubts or delimiter == ","):
        raise ValueError(
            f"the comma in '{doubts[',']}' may mark decimals or thousands, and no other number "
            "settles it. Save the numbers with decimal points and without thousands marks"
        )
    return "," if "," in doubts else "."


def number(cell: str, decimal: str) -> float:
    """NaN for an empty cell. Raises ValueError, with the reason."""
    try:
        if decimal == ".":
            return float(cell)
        if "." not in cell:
            return float(cell.replace(",", "."))
    except ValueError:
        pass
    if is_missing(cell):
        return math.nan
    if not is_number(cell):
        raise ValueError("is not a number")
    text, other = cell.strip().translate(_SPELLING), "," if decimal == "." else "."
    if (other in text and not _GROUPED[decimal].fullmatch(text)) or text.count(decimal) > 1:
        raise ValueError(f"is not a number in a file whose decimal mark is '{decimal}'")
    return float(text.replace(other, "").replace(",", "."))


def moment(cell: str, decimal: str = ".") -> float:
    """Seconds, from a number, a time of day, or a date and time, which is UTC unless it says."""
    if ":" not in cell:
        return number(cell, decimal)
    text = cell.strip().upper().removesuffix(" UTC")
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if date := _YEAR_FIRST.match(text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{text[date.end() :]}"
    elif date := _DAY_FIRST.match(text):
        text = f"{date[3]}-{date[2]:0>2}-{date[1]:0>2}{text[date.end() :]}"
    try:
        when = isoparse(re.sub(r" (?=[-+Z])", "", re.sub(r" (\d:)", r" 0\1", text)))
    except ValueError:
        raise ValueError(
            "is no time that can be read one way only. Write seconds, or 2024-02-01 13:30:00"
        ) from None
    return when.replace(tzinfo=when.tzinfo or timezone.utc).timestamp()
