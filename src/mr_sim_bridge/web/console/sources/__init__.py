"""Where the console learns of a world: a live graph, a lockstep run or a recording."""
