"""Behaviours that carry a stream of any type, and spoil it on the way."""
