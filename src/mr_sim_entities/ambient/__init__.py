"""Entities without a body: they act on others from a distance, or throughout a zone."""
