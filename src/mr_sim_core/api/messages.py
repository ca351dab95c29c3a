"""Message types, with ROS's fields and numpy arrays, and helpers for stamps and poses."""

from mr_sim_core.messages import *
