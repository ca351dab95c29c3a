"""Opens the console on a live graph, a lockstep run or a recording."""
