"""Worlds from the files that users have: Nav2 maps, SDF and height maps."""
