"""Reads trajectories, measures how close they are, and reports on it."""
