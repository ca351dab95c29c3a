"""Fills parameters into a prefab: ``$height``, ``$(height / 2)``, and the copies of ``repeat``.

An expression is numbers, parameters, brackets and + - * /. It is never run as code.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.nodes import Node, Origin, merge

MOST_VALUES = 500_000
MOST_COPIES = 5_000
LONGEST_EXPRESSION = 200
LONGEST_TEXT = 4096

Scope = Mapping[str, Node]
_MARK = re.compile(r"\$(\$|\(|[A-Za-z_]\w*)")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_ALLOWED = "use only numbers, parameters, pi, brackets and + - * / // %"


class Budget:
    """Counts what is made, so that a small file cannot expand without end."""

    def __init__(self, most: int | None = None, what: str = "values") -> None:
        self.spent, self._most, self._what = 0, most or MOST_VALUES, what

    def spend(self, origin: Origin, count: int = 1) -> None:
        self.expect(origin, count)
        self.spent += count

    def expect(self, origin: Origin, count: int) -> None:
        """Refuses at once what would pass the limit later."""
        if self.spent + count > self._most:
            limit = f"{self._most:,} {self._what}"
            raise origin.error(f"the scene expands to more than the limit of {limit}")


def fill(node: Node, scope: Scope | None, budget: Budget, members: bool = False) -> Node:
    """With no scope, text stays as it is. ``members`` says that the node names entities."""
    value = node.value
    if isinstance(value, str):
        return _text(node, scope) if scope is not None and "$" in value else node
    if not isinstance(value, list | dict):
        return node
    budget.spend(node.origin, len(value) or 1)
    if isinstance(value, list):
        return node.holding([fill(item, scope, budget) for item in value])
    if members:
        return node.holding(_members(value, scope, budget))
    return node.holding(
        {k: fill(v, scope, budget, k in ("entities", "children")) for k, v in value.items()}
    )


def _members(entities: dict[str, Node], scope: Scope | None, budget: Budget) -> dict[str, Node]:
    """An entity that is named as one of the copies changes that copy."""
    made: dict[str, Node] = {}
    singles = {}
    for name, node in entities.items():
        if node.get("repeat") is None:
            singles[name] = made[name] = fill(node, scope, budget)
            continue
        keys = dict(node.value)
        count = fill(keys.pop("repeat"), scope, budget)
        if type(count.value) is not int or not 0 <= count.value <= MOST_COPIES:
            raise count.origin.error(f"'repeat' should be a whole number from 0 to {MOST_COPIES:,}")
        budget.spend(count.origin, count.value)
        for index in range(count.value):
            before = budget.spent
            inner = {**(scope or {}), "index": count.holding(index)}
            made[f"{name}_{index}"] = fill(node.holding(keys), inner, budget)
            if index == 0:  # The other copies are about as large.
                budget.expect(count.origin, (budget.spent - before) * (count.value - 1))
    for name, node in singles.items():
        if made[name] is not node:
            made[name] = merge(made[name], node)
    return made


def _text(node: Node, scope: Scope) -> Node:
    """Text that is one parameter or expression takes its type. Otherwise it stays text."""
    text, done, at = node.value, "", 0
    try:
        while mark := _MARK.search(text, at):
            done += text[at : mark.start()]
            at = _closing(text, mark.end()) if mark[1] == "(" else mark.end()
            if mark[1] == "$":
                done += "$"
                continue
            source = text[mark.end() : at - 1].strip() if mark[1] == "(" else mark[1]
            found = scope.get(source) or node.holding(_calculate(source, scope))
            if mark.start() == 0 and at == len(text):
                return found
            if isinstance(found.value, list | dict):
                raise InputError(f"'{source}' is a list or a mapping, so it cannot go into text")
            done += "" if found.value is None else str(found.value)
            if len(done) > LONGEST_TEXT:
                raise InputError(f"the text grows past the limit of {LONGEST_TEXT} characters")
    except InputError as error:
        raise node.origin.error(f"in '{text[:80]}': {error}") from None
    return node.holding(done + text[at:])


def _closing(text: str, start: int) -> int:
    """The position after the bracket that closes the one before ``start``."""
    depth = 1
    for position, character in enumerate(text[start : start + LONGEST_EXPRESSION], start + 1):
        depth += (character == "(") - (character == ")")
        if not depth:
            return position
    raise InputError(f"'$(' is not closed within {LONGEST_EXPRESSION} characters")


@lru_cache(maxsize=1024)
def _parse(source: str) -> ast.expr:
    try:
        return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise InputError(f"this is not arithmetic: {_ALLOWED}") from None


def _calculate(source: str, scope: Scope) -> float:
    try:
        result = _number(_parse(source), scope)
        if math.isfinite(result):
            return result
    except ZeroDivisionError:
        raise InputError("this divides by zero") from None
    except OverflowError:
        pass
    raise InputError("the result is not finite")


def _number(part: ast.expr, scope: Scope) -> float:
    if isinstance(part, ast.BinOp) and type(part.op) in _OPERATORS:
        return _OPERATORS[type(part.op)](_number(part.left, scope), _number(part.right, scope))
    if isinstance(part, ast.UnaryOp) and type(part.op) in _OPERATORS:
        return _OPERATORS[type(part.op)](_number(part.operand, scope))
    if isinstance(part, ast.Constant) and isinstance(part.value, int | float):
        return part.value
    if not isinstance(part, ast.Name):
        raise InputError(f"this is not arithmetic: {_ALLOWED}")
    if part.id not in scope:
        if part.id == "pi":
            return math.pi
        raise InputError(f"there is no parameter '{part.id}'. {choices(part.id, scope)}")
    value, origin = scope[part.id]
    if type(value) is bool or not isinstance(value, int | float):
        raise InputError(f"'{part.id}' should be a number, but {origin} gives it something else")
    return value
