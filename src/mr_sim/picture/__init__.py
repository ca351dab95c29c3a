"""Draws a scene as it stands before a run, for ``mr-sim check --picture``."""
