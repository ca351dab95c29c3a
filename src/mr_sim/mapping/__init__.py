"""Turns the scans of a bag into a Nav2 map, and a scene with that map as a proxy."""
