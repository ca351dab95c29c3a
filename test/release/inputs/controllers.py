class Ahead:
    """A controller that drives straight on, whatever is in the way."""

    def __init__(self):
        self.subscribes = {"odom": "nav_msgs/msg/Odometry"}
        self.publishes = {"cmd_vel": "geometry_msgs/msg/Twist"}

    def receive(self, topic, message):
        return {"cmd_vel": {"linear": {"x": 0.5}}}


class Turn:
    """A controller that sends one trajectory: the waist turns by 1 rad in 2 s."""

    def __init__(self):
        self.subscribes = {"joint_states": "sensor_msgs/msg/JointState"}
        self.publishes = {"joint_trajectory": "trajectory_msgs/msg/JointTrajectory"}
        self.state = {"sent": False}

    def receive(self, topic, message):
        if self.state["sent"]:
            return {}
        self.state["sent"] = True
        point = {"positions": [1.0], "time_from_start": {"sec": 2}}
        return {"joint_trajectory": {"joint_names": ["waist"], "points": [point]}}
