"""Fetches three.js for the page, by the lock file, when the package is built.

setup.py runs this file before anything is installed, so it imports only the standard library.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

VENDOR = Path(__file__).parent / "page" / "vendor"
_FILES = ("LICENSE", "build/three.core.js", "build/three.module.js")
_STAMP = "integrity.txt"  # written last
_PATIENCE = 120  # seconds
MISSING = (
    "The room's page needs three.js, which npm fetches when mr_sim is built. Install Node.js "
    "(apt install npm), and then install mr_sim again, or run `make page` in its folder."
)


def is_built(folder: Path = VENDOR) -> bool:
    return (folder / _STAMP).is_file()


def fetch(root: Path, folder: Path = VENDOR) -> bool:
    """Fills ``folder`` by the lock file in ``root``. Without npm it warns, and returns False."""
    try:
        lock = json.loads((root / "package-lock.json").read_text())
        integrity = lock["packages"]["node_modules/three"]["integrity"]
        if not (is_built(folder) and (folder / _STAMP).read_text() == integrity):
            _install(root, folder)
            (folder / _STAMP).write_text(integrity)
    except (OSError, subprocess.SubprocessError) as error:
        said = getattr(error, "stderr", None) or error
        print(f"mr_sim: three.js was not fetched: {said}\n{MISSING}", file=sys.stderr)
        return False
    return True


def _install(root: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        for name in ("package.json", "package-lock.json"):
            shutil.copy(root / name, work)
        words = ["npm", "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--fetch-retries=0"]
        subprocess.run(
            words, cwd=work, check=True, capture_output=True, text=True, timeout=_PATIENCE
        )
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            shutil.copy(Path(work, "node_modules", "three", name), folder)


if __name__ == "__main__":
    sys.exit(0 if fetch(Path.cwd()) else 1)
