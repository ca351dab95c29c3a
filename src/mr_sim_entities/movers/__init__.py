"""Behaviours that decide where an entity is."""
