"""Starts the processes of a live graph: by itself, or for the launch system."""
