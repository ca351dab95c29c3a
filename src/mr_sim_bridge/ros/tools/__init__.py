"""Programs that join a live graph without being part of it."""
