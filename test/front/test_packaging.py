"""The package as users get it: built by colcon, from a wheel, and from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.docs import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
TOOLS = Path(sys.executable).parent
# The ROS wheels put their libraries on the path of the Python that loads them, and mark that.
_THIS_PYTHON = (
    "_ROS_WHEELS_BOOTSTRAP_COMPLETE",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "PYTHONDONTWRITEBYTECODE",
)


def run(*words, cwd, status=0):
    outside = {name: value for name, value in os.environ.items() if name not in _THIS_PYTHON}
    done = subprocess.run(
        [str(word) for word in words], cwd=cwd, env=outside, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def need(tool):
    if not ((TOOLS / tool).exists() and (ROOT / ".git").exists()):
        pytest.skip(f"this needs a git checkout and {tool}, which `make test` installs")
    return TOOLS / tool


def checkout(folder):
    """A copy of the files that git would commit."""
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    return folder


def test_colcon_installs_everything_where_ros_looks(tmp_path):
    colcon = need("colcon")
    checkout(tmp_path / "src" / "mr_sim")
    run(colcon, "build", cwd=tmp_path)
    prefix = tmp_path / "install" / "mr_sim"
    share = prefix / "share" / "mr_sim"
    assert (prefix / "share/ament_index/resource_index/packages/mr_sim").is_file()
    for name in (
        "package.xml",
        "launch/pioneer_mr.launch.py",
        "config/mr_sim.rviz",
        "config/fastdds.xml",
    ):
        assert (share / name).is_file(), name
    script = (
        f'source install/setup.bash && export PATH="{TOOLS}:$PATH" && echo "$AMENT_PREFIX_PATH" && '
        'python3 -c "import mr_sim; print(mr_sim.__file__)" && '
        f'"{prefix}/lib/mr_sim/mr-sim" check "{share}/config/scenes/pioneer.yaml"'
    )
    ament, module, *_, verdict = run("bash", "-c", script, cwd=tmp_path).splitlines()
    assert ament.startswith(str(prefix))
    assert module.startswith(str(prefix))
    assert verdict.endswith("is valid.")


@pytest.mark.long
def test_the_demo_runs_from_a_wheel_without_ros_and_live_from_a_git_url(tmp_path):
    uv, source, command = need("uv"), checkout(tmp_path / "source"), tmp_path / "env/bin/mr-sim"
    install = (
        uv,
        "pip",
        "install",
        "--python",
        tmp_path / "env/bin/python",
        "-c",
        source / "pins.txt",
    )
    run(uv, "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", cwd=source)
    run(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*install, *(tmp_path / "dist").glob("*.whl"), cwd=tmp_path)
    assert "in lockstep" in run(command, "demo", cwd=tmp_path)
    assert (tmp_path / "mr_sim_demo" / "pioneer.png").read_bytes().startswith(b"\x89PNG")
    scene = tmp_path / "env/share/mr_sim/config/scenes/pioneer.yaml"
    assert "[ros]" in run(command, "run", scene, cwd=tmp_path, status=2)

    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (("init",), ("add", "."), (*author, "commit", "-m", "Test")):
        run("git", *words, cwd=source)
    run(*install, f"mr-sim[ros] @ git+{source.as_uri()}", cwd=tmp_path)
    assert "live on ROS 2" in run(command, "demo", "-o", "live", cwd=tmp_path)
    assert "succeeded" in (tmp_path / "live" / "summary.txt").read_text()
