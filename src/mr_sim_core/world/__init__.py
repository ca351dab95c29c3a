"""The world that steps, the state that it streams, and each process's mirror of it."""
