"""How walkers find their way and keep apart.

Each walker tries a fan of velocities, and takes the one that best trades its wish against the
time to its next collision. It then slows as far as it must to close no more than half of any gap
before the next choice, so two walkers never meet.
"""

import math

import numpy as np

from mr_sim_core.api.kernels import (
    FLOAT,
    INT,
    Array,
    floats,
    inlined,
    kernel,
    reads,
    routine,
    writes,
)

X, Y, VX, VY, RADIUS, SPEED = range(6)  # The columns of a disc. A speed of 0 wishes to stand.
Frame = tuple[float, float, float]  # The floor's first cell, and its size.

_COMFORT = 0.12  # metres that walkers like to keep free
_HORIZON = 3.0  # seconds; a later collision is of no concern
_FEAR = 1.2  # metres per second of detour that a collision in one second is worth
_HABIT = 0.3  # the cost of changing velocity, beside that of a detour
_ACCELERATION = 3.0  # m/s²
_HEADINGS, _PACES = 24, (0.35, 0.7, 1.0, 1.2)
_LOOK = 3.0  # metres along its way that a walker heads for


@kernel(reads("f4", 2), FLOAT, INT, INT, writes("i8"), writes("?"), writes("f4", 2))
def spread(
    clearance: Array, radius: float, row: int, column: int, queue: Array, queued: Array, way: Array
) -> None:
    """Fills ``way`` with distances, in cells, from a cell. The floor's rim has no clearance."""
    rows, columns = clearance.shape
    way[:] = np.inf
    if not (0 < row < rows - 1 and 0 < column < columns - 1):
        return
    way[row, column], queue[0], head, tail = 0.0, row * columns + column, 0, 1
    while head != tail:
        row, column = divmod(queue[head], columns)
        queued[queue[head]], head = False, (head + 1) % len(queue)
        for r in range(row - 1, row + 2):
            for c in range(column - 1, column + 2):
                far = way[row, column] + (1.0 if r == row or c == column else 1.4140625)
                if far < way[r, c] and clearance[r, c] >= radius:
                    way[r, c], cell = far, r * columns + c
                    if not queued[cell]:
                        queued[cell], queue[tail], tail = True, cell, (tail + 1) % len(queue)


@routine
def _room(clearance: Array, frame: Frame, x: float, y: float) -> float:
    u, v = (x - frame[0]) / frame[2], (y - frame[1]) / frame[2]
    if not (0 <= u < clearance.shape[1] - 1 and 0 <= v < clearance.shape[0] - 1):
        return -frame[2]
    c, r = int(u), int(v)
    low = clearance[r, c] + (clearance[r, c + 1] - clearance[r, c]) * (u - c)
    high = clearance[r + 1, c] + (clearance[r + 1, c + 1] - clearance[r + 1, c]) * (u - c)
    return low + (high - low) * (v - r)


@routine
def _free(clearance: Array, frame: Frame, me: Array, dx: float, dy: float) -> float:
    """The share of a move that is possible. One who is too near a wall may go no nearer."""
    length, room = math.hypot(dx, dy), _room(clearance, frame, me[X], me[Y])
    needed, done = min(me[RADIUS], room) - 1e-6, 0.0
    while done < length:
        ahead = min(done + max(room - needed, frame[2] / 2), length)
        room = _room(clearance, frame, me[X] + dx * ahead / length, me[Y] + dy * ahead / length)
        if room < needed:
            return done / length
        done = ahead
    return 1.0


@routine
def _wish(clearance: Array, frame: Frame, me: Array, goal: Array, way: Array) -> Frame:
    """The offset to head for, and the metres left to walk: infinity if there is no way."""
    dx, dy = goal[0] - me[X], goal[1] - me[Y]
    if _free(clearance, frame, me, dx, dy) == 1.0:
        return dx, dy, math.hypot(dx, dy)
    row, column = round((me[Y] - frame[1]) / frame[2]), round((me[X] - frame[0]) / frame[2])
    left, reach = np.inf, 1 + int(me[RADIUS] / frame[2])
    for step in range(max(int(_LOOK / frame[2]), 2)):
        best, start_row, start_column = np.inf, row, column
        for r in range(max(start_row - reach, 0), min(start_row + reach + 1, way.shape[0])):
            for c in range(
                max(start_column - reach, 0), min(start_column + reach + 1, way.shape[1])
            ):
                if way[r, c] < best:
                    best, row, column = way[r, c], r, c
        x, y = frame[0] + column * frame[2] - me[X], frame[1] + row * frame[2] - me[Y]
        if best == np.inf or (step and _free(clearance, frame, me, x, y) < 1.0):
            break
        dx, dy, left, reach = x, y, best * frame[2] + math.hypot(x, y), 1
    return dx, dy, left


@inlined
def _urgency(me: Array, other: Array, vx: float, vy: float) -> float:
    """One over the seconds until two discs come uncomfortably near, or 0."""
    x, y, u, v = other[X] - me[X], other[Y] - me[Y], vx - other[VX], vy - other[VY]
    closing, reach = x * u + y * v, me[RADIUS] + other[RADIUS] + _COMFORT
    if closing <= 0:
        return 0.0
    outside = x * x + y * y - reach * reach
    square = closing * closing - (u * u + v * v) * outside
    if square <= 0:
        return 0.0
    seconds = max(outside, 0.0) / (closing + math.sqrt(square))
    return max(1 / (seconds + 0.1) - 1 / _HORIZON, 0.0) * min(closing / reach * 4, 1.0)


@routine
def _choose(
    clearance: Array, frame: Frame, discs: Array, me: Array, near: Array, wx: float, wy: float
) -> tuple[float, float]:
    """The best velocity, given the wished one. Of two equal detours, the right is taken."""
    best, bx, by = np.inf, 0.0, 0.0
    pace, heading = (
        max(math.hypot(wx, wy), 1.0 if me[SPEED] == 0 else me[SPEED]),
        math.atan2(wy, wx),
    )
    for k in range(-2, _HEADINGS * len(_PACES)):
        turn = math.tau * (k // len(_PACES)) / _HEADINGS
        speed = pace * _PACES[k % len(_PACES)] if k >= 0 else math.hypot(wx, wy) * (k == -2)
        turn = turn if k >= 0 else 0.0
        vx, vy = speed * math.cos(heading + turn), speed * math.sin(heading + turn)
        cost = math.hypot(vx - wx, vy - wy) + _HABIT * math.hypot(vx - me[VX], vy - me[VY])
        cost += 0.1 * speed * max(math.sin(turn), 0.0)
        if cost >= best:
            continue
        worst = 0.0
        for other in near:
            worst = max(worst, _urgency(me, discs[other], vx, vy))
        cost += _FEAR * worst
        if cost < best:
            cost += 3 * speed * (1 - _free(clearance, frame, me, vx * 0.4, vy * 0.4))
        if cost < best:
            best, bx, by = cost, vx, vy
    return bx, by


@routine
def _safe(discs: Array, me: Array, near: Array, vx: float, vy: float, period: float) -> float:
    """The share of a velocity that closes no more than half of any gap within a period."""
    share = 1.0
    for other in near:
        x, y = discs[other, X] - me[X], discs[other, Y] - me[Y]
        apart = math.hypot(x, y)
        gap = max(apart - me[RADIUS] - discs[other, RADIUS], 0.0)
        closing = (x * vx + y * vy) / apart * period if apart else 0.0
        if closing * share > gap / 2:
            share = gap / 2 / closing
    return share


@kernel(
    *(reads("f4", 2), floats(3), reads("f4", 3), reads("f8", 2), reads("i8"), FLOAT),
    *(writes("f8", 2), writes("i8"), writes("f8")),
)
def steer(
    clearance: Array,
    frame: Frame,
    ways: Array,
    goals: Array,
    aims: Array,
    period: float,
    discs: Array,
    scratch: Array,
    left: Array,
) -> None:
    """Gives a velocity for the next ``period`` to each of the first discs, which have ``aims``.

    The other discs are only avoided. ``left`` gets each walker's metres to its goal.
    """
    for n in range(len(aims)):
        me, count = discs[n], 0
        for k in range(len(discs)):
            pace = max(me[SPEED], 1.0) + math.hypot(discs[k, VX], discs[k, VY])
            reach = me[RADIUS] + discs[k, RADIUS] + pace * max(_HORIZON * 0.7, 3 * period)
            if k != n and (discs[k, X] - me[X]) ** 2 + (discs[k, Y] - me[Y]) ** 2 < reach * reach:
                scratch[count], count = k, count + 1
        near = scratch[:count]
        dx, dy, left[n] = _wish(clearance, frame, me, goals[aims[n]], ways[aims[n]])
        scale = me[SPEED] / max(math.hypot(dx, dy), 1e-9) if left[n] < np.inf else 0.0
        vx, vy = _choose(clearance, frame, discs, me, near, dx * scale, dy * scale)
        eased = min(_ACCELERATION * period / max(math.hypot(vx - me[VX], vy - me[VY]), 1e-9), 1.0)
        vx, vy = me[VX] + (vx - me[VX]) * eased, me[VY] + (vy - me[VY]) * eased
        share = _free(clearance, frame, me, vx * period, vy * period)
        share = min(share, _safe(discs, me, near, vx, vy, period))
        me[VX], me[VY] = vx * share, vy * share
