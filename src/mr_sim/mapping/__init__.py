"""Turns a bag's scans into a Nav2 map, or its depths into a mesh, with a scene of that proxy."""
