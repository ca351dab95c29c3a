import sys

try:
    from mr_sim.cli import main

    sys.exit(main())
except KeyboardInterrupt:
    sys.exit(130)
