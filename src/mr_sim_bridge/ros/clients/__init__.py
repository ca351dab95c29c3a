"""Clients that are programs: their processes, their domain, and time that waits for them."""
