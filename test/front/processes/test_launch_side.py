"""What runs under the system's Python, which lacks our dependencies, and what it then says."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from xml.etree import ElementTree

import pytest

import mr_sim
from mr_sim.processes.environment import dds_profile, isolated
from support.build import laser_scene, save
from support.docs import ROOT

SOURCE = Path(mr_sim.__file__).parents[1]
FIND = "from mr_sim.processes.interpreter import interpreter; print(interpreter())"


@pytest.fixture
def bare(tmp_path):
    """Runs a Python that has only the standard library, and mr_sim as colcon installs it."""
    venv.create(tmp_path / "system", symlinks=True)
    packages = tmp_path / "install/lib/python3/site-packages"
    (packages / "mr_sim.egg-info").mkdir(parents=True)
    (packages / "mr_sim.egg-info/PKG-INFO").write_text("Name: mr_sim\nVersion: 0.1.0\n")
    (packages / "mr_sim.egg-info/requires.txt").write_text("pydantic>=2.7\n\n[ros]\nros-rclpy\n")
    for package in SOURCE.glob("mr_sim*/__init__.py"):
        (packages / package.parent.name).symlink_to(package.parent)

    def run(*words, **environment):
        environment = {"PATH": f"{tmp_path}/system/bin", "PYTHONPATH": str(packages)} | environment
        line = [tmp_path / "system/bin/python", *words]
        return subprocess.run(line, env=environment, cwd=tmp_path, capture_output=True, text=True)

    return run


def installed_by(folder, heading):
    (folder / "install/bin").mkdir()
    (folder / "install/bin/mr-sim").write_text(heading.format(sys.executable))


def test_the_launch_side_imports_without_our_dependencies(bare):
    assert "No module named 'pydantic'" in bare("-c", "import pydantic").stderr
    done = bare("-c", "from mr_sim import InputError, launch_actions")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "heading",
    ["#!{}\n", '#!/bin/sh\n\'\'\'exec\' "{}" "$0" "$@"\n', "#!/bin/sh\n'''exec' '{}' \"$0\"\n"],
)
def test_nodes_run_under_the_python_that_installed_mr_sim(bare, tmp_path, heading):
    installed_by(tmp_path, heading)
    assert bare("-c", FIND).stdout.strip() == sys.executable


def test_the_active_environment_serves_if_the_system_built_the_workspace(bare, tmp_path):
    installed_by(tmp_path, f"#!{tmp_path}/system/bin/python\n")
    active = Path(sys.executable).parent
    assert bare("-c", FIND, PATH=str(active)).stdout.strip() == str(active / "python3")


def test_the_script_for_ros2_run_finds_that_python_too(bare, tmp_path):
    installed_by(tmp_path, "#!{}\n")
    done = bare(ROOT / "scripts/mr-sim", "check", save(tmp_path, {"entities": {}}))
    assert done.stdout.endswith("is valid.\n"), done.stderr


def test_missing_dependencies_give_one_line_that_says_what_to_install(bare, tmp_path):
    done = bare("-m", "mr_sim", "run", save(tmp_path, laser_scene()))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.endswith(f"{tmp_path}/system/bin/python -m pip install 'pydantic>=2.7'")
    assert "pip install 'pydantic>=2.7'" in bare("-c", "from mr_sim import check").stderr


@pytest.mark.parametrize("lacking", ["numba", "pybullet", "rosbags"])
def test_one_missing_dependency_is_named_whichever_part_needs_it(bare, tmp_path, lacking):
    others = tmp_path / "others"
    others.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(lacking):
            (others / entry.name).symlink_to(entry)
    words = ["sim", ROOT / "config/scenes/pioneer.yaml", "-o", "out", "--duration", "1"]
    fresh = {"XDG_CACHE_HOME": str(tmp_path)} if lacking == "numba" else {}
    done = bare("-m", "mr_sim", *words, PYTHONPATH=f"{others}:{SOURCE}", **fresh)
    assert done.returncode == 2, done.stderr
    assert f"-m pip install '{lacking}" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_the_manifest_names_rviz_and_what_ubuntu_has_of_our_dependencies():
    named = {each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    assert {"rviz2", "python3-numpy", "python3-scipy", "python3-yaml", "python3-venv"} <= named
    assert not {"python3-pydantic", "python3-numba"} & named  # Those are too old.


def test_only_a_first_start_says_that_it_is_compiling(tmp_path):
    code = (
        "from mr_sim_core.kernels import FLOAT, kernel\n"
        "double = kernel(FLOAT)(lambda x: 2 * x)\n"
        "import mr_sim.cli, mr_sim.cli.schema\n"
        "mr_sim.cli.schema.run = lambda options: print(double(2.0))\n"
        "mr_sim.cli.main()"
    )
    line = [sys.executable, save(tmp_path, code, "doubling.py"), "schema"]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    first, second = (
        subprocess.run(line, env=environment, capture_output=True, text=True) for _ in range(2)
    )
    assert first.stdout == second.stdout == "4.0\n"
    assert first.stderr.startswith("mr-sim: compiling kernels")
    assert second.stderr == ""


@pytest.mark.parametrize(
    ("module", "ending"),
    [
        ("argparse", "raise"),
        ("mr_sim.cli.run", "raise"),
        ("pydantic", "raise ImportError('failed') from error"),  # as a compiled module does
    ],
)
def test_ctrl_c_during_an_import_leaves_no_traceback(tmp_path, module, ending):
    code = f"""
import runpy, signal, sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt as error:
                {ending}
sys.meta_path.insert(0, Interrupt())
runpy.run_module("mr_sim", run_name="__main__")
"""
    line = [sys.executable, "-c", code, "check", save(tmp_path, laser_scene())]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False), done.stderr


def transports(environment):
    (file,) = (value for name, value in environment.items() if name.endswith("PROFILES_FILE"))
    return {each.text for each in ElementTree.parse(file).iterfind(".//{*}type")}


def test_on_humble_a_demo_and_a_localhost_only_run_stay_off_the_network():
    inside = isolated({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "0"})
    assert inside["ROS_LOCALHOST_ONLY"] == "1"
    assert transports(inside) == {"SHM"}  # The middleware adds UDP on loopback.
    assert transports(dds_profile({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"})) == {"SHM"}
    assert transports(dds_profile({"ROS_DISTRO": "humble"})) == {"SHM", "UDPv4"}


@pytest.mark.parametrize("distribution", ["jazzy", "kilted"])
def test_later_distributions_do_not_get_the_variable_that_they_warn_of(distribution):
    inside = isolated({"ROS_DISTRO": distribution, "ROS_LOCALHOST_ONLY": "1"})
    assert "ROS_LOCALHOST_ONLY" not in inside
    assert transports(inside) == {"SHM", "UDPv4"}
