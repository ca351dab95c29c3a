"""Behaviours that change a stream between two topics: images, or messages of any type."""
