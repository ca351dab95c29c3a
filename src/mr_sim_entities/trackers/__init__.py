"""Behaviours that place cameras, robots and objects by what a camera sees."""
