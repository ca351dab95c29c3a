"""The hosts that drive the runtime. Private: import from ``mr_sim``."""
