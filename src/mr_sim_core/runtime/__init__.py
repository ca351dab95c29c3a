"""Runs behaviours on messages and steps, for any host."""
