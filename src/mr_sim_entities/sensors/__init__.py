"""Behaviours that add virtual things to real readings, or make readings of their own."""
