"""Opens rooms: gives each a world, live or in lockstep, and serves them all."""
