"""Hosts that a browser joins."""
