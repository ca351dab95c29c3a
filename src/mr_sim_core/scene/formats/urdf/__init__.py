"""Robot descriptions: URDF and xacro, from a file or a topic."""
