"""Expectations: what must hold for a run to pass."""
