"""Readers of meshes, URDF, SDF, maps and heightmaps."""
