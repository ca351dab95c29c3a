import sys

from mr_sim.cli import main

sys.exit(main())
