"""Contacts and dynamics, on PyBullet."""
