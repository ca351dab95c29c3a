"""Poses in time: the tf tree, the sources of poses, and robots' clocks."""
