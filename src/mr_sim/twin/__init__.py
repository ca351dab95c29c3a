"""A take-over: from some time of a replay on, the clients drive a twin in the recorded world."""
