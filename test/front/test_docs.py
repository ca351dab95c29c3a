"""The docs are current, and their examples work."""

import json
import re
import sys

import jsonschema
import pytest
from PIL import Image

import mr_sim
from mr_sim.reference import json_schema, manual
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.document import Document
from support.build import save
from support.docs import ROOT, examples, follow, missing

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
INDEX = (ROOT / "docs" / "index.md").read_text()
TASKS = [
    pytest.param(page, marks=[pytest.mark.long] if page == "clients.md" else [])
    for page in re.findall(r"^- \[.*\]\((.*)\)", INDEX, re.M)
]
SCENES = [
    (page, text)
    for page in PAGES
    for text in examples(page, "yaml")
    if re.search("^version: 1", text, re.M) and "entities:" in text
]


def test_the_reference_is_current():
    assert (ROOT / "docs" / "reference.md").read_text() == manual.text(), "run: make reference"


def test_the_published_schema_has_every_key_and_accepts_every_shipped_scene():
    published = json.loads((ROOT / "config" / "scene.schema.json").read_text())
    keys = [
        sorted(sorted(part.get("properties", {})) for part in schema["$defs"].values())
        for schema in (published, json_schema.schema())
    ]
    assert keys[0] == keys[1], "run: make reference"
    validator = jsonschema.Draft202012Validator(published)
    for file in (ROOT / "config" / "scenes").rglob("*.yaml"):
        errors = validator.iter_errors(
            json.loads(json.dumps(Document.read(file).data, default=str))
        )
        assert [error.message[:300] for error in errors] == [], file.name
    for wrong in ("{a: {mas: 1}}", "{a: {behaviours: [{type: laser, output: o, beam: 3}]}}"):
        assert not validator.is_valid({"entities": yaml_text.parse(wrong, "")[0]})


@pytest.mark.parametrize(("page", "text"), SCENES, ids=[page for page, _ in SCENES])
def test_a_whole_scene_in_the_docs_is_valid(tmp_path, page, text):
    try:
        answer = mr_sim.check(save(tmp_path, text))
    except mr_sim.InputError as error:
        if not re.search("there is no file|package '.*' was not found", str(error)):
            raise
        pytest.skip(f"it names a file of the reader's own, in {page}")
    assert answer.endswith("is valid.")


def test_the_python_examples_run(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_bag").symlink_to(data / "laser" / "pioneer_sick")
    save(tmp_path, examples("README.md", "yaml")[0])
    for code in (*examples("docs/replay.md", "python"), examples("docs/world.md", "python")[0]):
        exec(code, {})
    printed = capsys.readouterr().out
    assert "1362 messages" in printed
    assert "contact/ball/table" in printed


@pytest.mark.slow
@pytest.mark.parametrize("page", TASKS)
def test_a_task_page_prints_what_it_shows(page, data, tmp_path):
    if page == "clients.md":
        pytest.importorskip("rclpy", reason="its client is a ROS node")
    (tmp_path / "my_bag").symlink_to(data / "laser" / "pioneer_sick")
    Image.new("RGB", (640, 480), "grey").save(tmp_path / "room.jpg")
    steps = list(follow(f"docs/{page}", tmp_path, [sys.executable, "-m", "mr_sim"]))
    assert steps
    for command, shown, printed in steps:
        assert shown, command
        assert missing(shown, printed) == [], "\n".join([command, *printed])


def test_the_manuals_node_is_the_demos():
    node = (ROOT / "config" / "nodes" / "stopper.py").read_text()
    assert examples("docs/clients.md", "python")[0] == node


def test_the_readmes_links_lead_somewhere():
    """`make docs` checks those of the other pages."""
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", (ROOT / "README.md").read_text())
    assert [target for target in targets if not (ROOT / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page})" not in (ROOT / "README.md").read_text()] == []
