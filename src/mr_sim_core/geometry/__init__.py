"""The maths of poses, rotations and places on the Earth."""
