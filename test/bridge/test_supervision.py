import subprocess
import sys

import pytest

PROGRAM = """
import itertools, signal, sys
from mr_sim_bridge.supervision import stop_on_signals

for moment in itertools.count():
    stop, lines = stop_on_signals(), itertools.count()

    def interrupt(frame, event, argument):
        if next(lines) == moment:
            signal.raise_signal(signal.SIGTERM)
        return interrupt

    sys.settrace(interrupt)
    stop.{call}
    sys.settrace(None)
    if next(lines) <= moment:
        break
    assert stop.wait(30)
print(moment)
"""


@pytest.mark.parametrize("call", ["set()", "wait(0.001)"])
def test_a_signal_may_come_at_any_line_of_the_flag_that_it_sets(call):
    line = [sys.executable, "-c", PROGRAM.format(call=call)]
    assert int(subprocess.check_output(line, timeout=20)) >= 3
