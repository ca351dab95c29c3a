"""A mixed reality simulator for ROS 2."""
