"""Poses, solids, geodesy and the compiler for kernels."""
