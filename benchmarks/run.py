"""Runs every ``bench_*.py`` or those named, and exits 1 if a target is missed.

Each module has a ``run()`` that yields ``harness.Result`` objects, in a process of its own.
The soak and the detector run only when named.
"""

import importlib
import subprocess
import sys
from pathlib import Path


def measure(name: str) -> int:
    module = importlib.import_module(f"bench_{name}")
    print(f"\n{name}: {(module.__doc__ or '').strip().splitlines()[0]}", flush=True)
    missed = 0
    for result in module.run():
        print(f"  {result}", flush=True)
        missed += not result.met
    return int(missed > 0)


def main(names: list[str]) -> int:
    known = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
    usual = [name for name in known if name not in ("soak", "detector")]
    if len(names) == 1:
        return measure(names[0])
    return int(any([subprocess.call([sys.executable, __file__, name]) for name in names or usual]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
