"""Cameras and point clouds without ROS: lenses, image formats, rendering and beam models."""
