"""Gives virtual ranges the character of a real stream's, by borrowing from the stream itself.

Wherever the real sensor sees a smooth surface, what its readings differ from that surface by is
kept, with the readings that it dropped there. A virtual surface gets such a sample from a like
range and angle. So the noise has the real one's spread, shape and pattern, with no model of them.
"""
