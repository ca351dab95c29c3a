"""A controller that always gives one command. It imports nothing, so any process can load it."""


class Steady:
    subscribes, publishes, rate = {}, {"cmd_vel": "geometry_msgs/msg/Twist"}, 10

    def __init__(self, speed=0.3, turn=0.0):
        self._command = {"linear": {"x": speed}, "angular": {"z": turn}}

    def tick(self, seconds):
        return {"cmd_vel": self._command}
