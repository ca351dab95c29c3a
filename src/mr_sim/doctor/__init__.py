"""Looks at a live graph or a bag: to diagnose a scene, or to write a first one."""
