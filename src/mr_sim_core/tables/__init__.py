"""Reads trajectories from CSV, TUM, KITTI, EuRoC, GPX and KML files."""
