"""The simulator without ROS. Private: import from ``mr_sim`` and ``mr_sim.plugin``."""
