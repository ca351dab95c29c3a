"""Behaviours that take or give commands."""
