"""Which of mr_sim's dependencies a Python lacks. It needs only the standard library.

Run as a module, it prints them, one to a line.
"""

import importlib.metadata
import importlib.util
import os
import re
import shlex
import sys

# A system's own OpenCV has another name than the wheel's, or none.
_MODULES = {"opencv-python-headless": "cv2"}


def unmet() -> list[str]:
    """The requirements that this Python lacks, or has in too old a version."""
    try:
        declared = importlib.metadata.requires("mr_sim") or []
    except importlib.metadata.PackageNotFoundError:
        return []
    return [each for each in declared if ";" not in each and not _is_met(each)]


def advice(error: ImportError) -> str | None:
    """One line that says what to install, or None if no dependency explains the error."""
    cause, package = str(error).strip().partition("\n")[0], (error.name or "").partition(".")[0]
    if package.endswith(("_msgs", "_srvs", "_interfaces")):
        distribution = os.environ.get("ROS_DISTRO", "DISTRO")
        return f"{cause}. Install the ROS package ros-{distribution}-{package.replace('_', '-')}."
    if lacking := unmet():
        if not _is_met("numpy>=2") and _is_met("numpy"):
            lacking.append("numpy<2")  # Else pip may upgrade it, and break ROS's compiled modules.
        command = shlex.join([sys.executable, "-m", "pip", "install", *lacking])
        return f"{cause}. Activate the environment that has mr_sim's dependencies, or run {command}"
    return None


def _is_met(requirement: str) -> bool:
    name = re.split(r"[^\w.-]", requirement)[0]
    try:
        version = importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return importlib.util.find_spec(_MODULES.get(name, name.replace("-", "_"))) is not None
    least = re.search(r">=([\d.]+)", requirement)
    return not least or _numbers(version) >= _numbers(least[1])


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


if __name__ == "__main__":
    print(*unmet(), sep="\n")
