"""What is left out of queues that grow, on a simulated clock."""

from collections import defaultdict, deque

from mr_sim_bridge.backlog import Backlog
from mr_sim_bridge.codec import build
from support.arms import joints

SCAN, WRENCH = "sensor_msgs/msg/LaserScan", "geometry_msgs/msg/WrenchStamped"


def stream(topic, msgtype, rate, seconds):
    return [(n / rate, topic, build(msgtype, {})) for n in range(round(rate * seconds))]


def play(arrivals, cost):
    """By topic, the delay of each answer, by the time that its message came."""
    now, delays = 0.0, defaultdict(dict)
    coming = deque(sorted(arrivals, key=lambda each: each[0]))

    def deliver(topic, message, came):
        nonlocal now
        now += cost(topic, now)
        delays[topic][came] = now - came

    backlog, dropped = Backlog(deliver, lambda topic: topic == "command", lambda: now), 0
    while coming:
        now, queue = max(now, coming[0][0]), []
        while coming and coming[0][0] <= now:
            came, topic, message = coming.popleft()
            queue.append((topic, message, came))
        dropped += len(backlog.work_off(queue))
    assert dropped + sum(map(len, delays.values())) == len(arrivals)
    return delays


def test_a_slow_laser_gives_fresh_scans_and_all_of_them_once_it_keeps_up():
    delays = play(stream("scan", SCAN, 40, 20), lambda _, now: 0.04 if now < 10 else 0.01)["scan"]
    assert max(delay for came, delay in delays.items() if came > 2) < 0.07
    assert sum(came >= 13 for came in delays) == 7 * 40


def test_a_sensor_beside_a_slow_one_loses_nothing():
    arrivals = stream("scan", SCAN, 40, 5) + stream("wrench", WRENCH, 500, 5)
    delays = play(arrivals, lambda topic, _: 0.04 if topic == "scan" else 1e-4)
    assert len(delays["scan"]) < 150
    assert len(delays["wrench"]) == 2500


def test_a_stall_loses_nothing():
    delays = play(stream("scan", SCAN, 40, 8), lambda _, now: 1.0 if now == 0 else 0.02)
    assert len(delays["scan"]) == 320


def test_bursts_with_rests_between_them_lose_nothing():
    arrivals = [(3.0 * (n // 50) + n * 1e-9, "scan", build(SCAN, {})) for n in range(200)]
    assert len(play(arrivals, lambda *_: 0.01)["scan"]) == 200


def test_messages_that_are_no_readings_are_all_answered():
    assert len(play(stream("text", "std_msgs/msg/String", 40, 5), lambda *_: 0.04)["text"]) == 200


def test_a_command_is_left_out_only_for_a_later_one_to_the_same_joints():
    def answered(topic, names):
        arrivals = [(n * 1e-9, topic, joints(0, **{name: 1.0})) for n, name in enumerate(names)]
        return [round(came * 1e9) for came in play(arrivals, lambda *_: 0.02)[topic]]

    assert answered("command", "aaaaabaa") == [0, 1, 2, 5, 7]
    assert answered("states", "aaaaabaa") == list(range(8))
