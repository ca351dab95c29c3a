"""The line-by-line text protocol, for controllers without ROS."""
