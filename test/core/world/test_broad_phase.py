"""The pairs of boxes that are near each other, against a test of every pair."""

import numpy as np
import pytest

from mr_sim_core.world.physics.broad_phase import pair_up


@pytest.mark.parametrize("assemblies", [1, 3])
@pytest.mark.parametrize("within", [0.0, 0.4])
def test_no_near_pair_is_missed(assemblies, within):
    rng, count = np.random.default_rng(assemblies), 400
    boxes = np.c_[rng.uniform(-2, 2, (count, 3)), rng.uniform(0, 0.6, (count, 4))]
    owners, groups = np.arange(count), np.arange(count) % 40
    present, mine = rng.random(count) < 0.9, np.flatnonzero(groups < assemblies)
    boxes[mine, :3] /= 3
    boxes[mine[0], :3], present[mine[0]] = np.nan, False
    expected = [
        [a, b]
        for a in mine
        for b in owners
        if present[a] and present[b] and groups[a] != groups[b]
        if (abs(boxes[a, :3] - boxes[b, :3]) <= boxes[a, 3:6] + boxes[b, 3:6] + within).all()
    ]
    room, pairs = np.empty(count, np.int64), np.empty((count**2, 2), np.int64)
    found = pair_up(mine, owners, groups, boxes, present, within, room, pairs)
    assert pairs[:found].tolist() == expected != []
