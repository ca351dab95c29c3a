"""The measures. Lengths are in metres, times in seconds and angles in radians."""
