"""The fixtures. Every pytest run imports this, so it imports its work late."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import mr_sim

if TYPE_CHECKING:
    from mr_sim_bridge.summary import Summary


@dataclass(frozen=True)
class Run:
    """What a simulation or a replay did, and the bag that it wrote."""

    summary: "Summary"
    bag: Path

    def messages(self, topic: str) -> list[Any]:
        """Those of a topic of the written bag, in order, with ROS's fields and numpy arrays."""
        from mr_sim._offline import read_topic

        return read_topic(self.bag, topic)


@pytest.fixture
def mr_sim_replay(tmp_path: Path) -> Callable[..., Run]:
    """``mr_sim_replay(scene, bag, **options)`` replays into a temporary bag, as ``mr_sim.replay``.

    The test fails unless the summary is ``ok``, or ``check=False`` is given.
    """
    outputs = (tmp_path / f"mr_sim_replay_{number}" for number in itertools.count())

    def run(scene: Any, bag: Any, *, check: bool = True, **options: Any) -> Run:
        __tracebackhide__ = True
        output = next(outputs)
        return _judged(mr_sim.replay(scene, bag, output, **options), output, check)

    return run


@pytest.fixture
def mr_sim_simulate(tmp_path: Path) -> Callable[..., Run]:
    """``mr_sim_simulate(scene, duration, **options)`` is ``mr_sim.simulate``, into a temporary bag.

    The test fails unless the summary is ``ok``, or ``check=False`` is given.
    """
    outputs = (tmp_path / f"mr_sim_simulate_{number}" for number in itertools.count())

    def run(scene: Any, duration: float, *, check: bool = True, **options: Any) -> Run:
        __tracebackhide__ = True
        output = next(outputs)
        return _judged(mr_sim.simulate(scene, duration, output, **options), output, check)

    return run


def _judged(summary: "Summary", bag: Path, check: bool) -> Run:
    __tracebackhide__ = True
    if summary.clients:
        print(summary.clients.output, end="")  # pytest shows it if the test fails.
    if check and not summary.ok:
        pytest.fail(f"{'; '.join(summary.problems)}\n\n{summary}")
    return Run(summary, bag)
