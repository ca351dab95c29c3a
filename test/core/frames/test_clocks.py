import pytest

from mr_sim_core.frames.clocks import Clocks
from support.build import ns


def on_one_clock():
    clocks = Clocks()
    clocks.observe("robot", ns(100), ns(100))
    return clocks


@pytest.mark.parametrize("stall", [0.7, 1.2, 4])
def test_a_backlog_after_a_stall_is_no_change_of_clock(stall):
    clocks = on_one_clock()
    for n in range(int(stall * 50)):
        clocks.observe("robot", ns(100 + n / 50), ns(100 + stall + n / 5000))
        assert clocks.offsets == {"robot": 0}


@pytest.mark.parametrize("shift", [-0.8, 0.8, 60])
@pytest.mark.parametrize(("rate", "messages"), [(10, 5), (40, 5), (500, 51)])
def test_a_clock_that_is_set_is_followed(shift, rate, messages):
    clocks = on_one_clock()
    for n in range(messages):
        assert clocks.offsets == {"robot": 0}
        received = ns(101) + n * ns(1) // rate
        clocks.observe("robot", received - ns(shift), received)
    assert clocks.offsets == {"robot": ns(shift)}
