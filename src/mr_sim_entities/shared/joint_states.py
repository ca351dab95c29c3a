"""The JointState that arms and screws publish."""

from collections.abc import Sequence

import numpy as np

from mr_sim_core.api.messages import Header, JointState

_NONE = np.empty(0)


def joint_state(head: Header, names: Sequence[str], positions: Sequence[float]) -> JointState:
    return JointState(head, list(names), np.array(positions, np.float64), _NONE, _NONE)
