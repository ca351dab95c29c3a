"""Reads ROS 1 and ROS 2 recordings as one stream of CDR messages, and writes ROS 2 bags."""

from .channel import Channel
from .reader import BagReader
from .writer import BagWriter

__all__ = ["BagReader", "BagWriter", "Channel"]
