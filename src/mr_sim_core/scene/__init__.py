"""From a scene file to the tree of entities."""
