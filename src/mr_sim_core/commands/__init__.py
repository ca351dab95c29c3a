"""The running world as a named tree: commands, events, triggers and snapshots."""
