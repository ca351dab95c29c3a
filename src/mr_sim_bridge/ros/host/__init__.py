"""One process of the live graph, and what it exchanges with the others."""
