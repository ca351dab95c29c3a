"""The lifecycle nodes of the world and of entities."""
