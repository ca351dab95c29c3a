"""The pytest fixture, as a user's own tests meet it."""

import os
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from support.build import save
from support.docs import examples

PLUGIN = "mr_sim._pytest_plugin"
FAILING = """
def test_fails(mr_sim_replay):
    mr_sim_replay("strict.yaml", "my_bag", duration=2)

def test_looks_at_a_failure(mr_sim_replay):
    run = mr_sim_replay("strict.yaml", "my_bag", duration=2, check=False)
    assert not run.summary.ok
"""


def test_the_plugin_is_registered_and_imports_nothing_heavy():
    assert PLUGIN in [entry.value for entry in entry_points(group="pytest11")], "run: make setup"
    code = f"import sys, {PLUGIN}; sys.exit(bool({{'numpy', 'pydantic'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_the_example_passes_and_an_unmet_expectation_fails_its_test(data, tmp_path):
    (tmp_path / "my_bag").symlink_to(data / "laser" / "pioneer_sick")
    save(tmp_path, examples("docs/experiments.md", "yaml")[1])
    save(tmp_path, "{include: scene.yaml, expect: [{keep_distance: 1}]}", "strict.yaml")
    (tmp_path / "test_mine.py").write_text(examples("docs/experiments.md", "python")[0] + FAILING)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", PLUGIN, "--basetemp", tmp_path / "temp"],
        cwd=tmp_path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "1 failed, 2 passed" in done.stdout, done.stdout
    assert "Failed: robot keeps its distance" in done.stdout
