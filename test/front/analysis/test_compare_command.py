import csv
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import shapely

from mr_sim import compare
from mr_sim.analysis.readers import read_run
from mr_sim.analysis.report.footprints import bodies
from mr_sim.cli import main
from mr_sim_core.scene.tree import load_scene
from support.runs import interaction, write_bag, write_csv, write_recording

POSE = "geometry_msgs/msg/PoseStamped"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(file).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, name, tag=None):
        return [attrs[name] for each, attrs in self.tags if name in attrs and tag in (None, each)]


@pytest.fixture(autouse=True)
def lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, y in {"real_1": 0, "real_2": 0.2, "sim_1": 0.5, "sim_2": 0.7}.items():
        write_csv(f"{name}.csv", "time,x,y,yaw", [(t, t, y, 0.5) for t in range(5)])


def test_json_for_one_run_has_ape_and_rpe_at_the_top(capsys):
    assert main(["compare", "real_1.csv", "--json", "sim_1.csv"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["version"], result["ape"]["rmse"], result["rpe"]["rmse"]) == (1, 0.5, 0)
    assert result == compare("real_1.csv", "sim_1.csv")


@pytest.mark.parametrize(
    "words",
    [
        ["real=real_*.csv", "sim=sim_1.csv,sim_2.csv"],
        ["real=real_1.csv", "sim=sim_?.csv", "real=real_2.csv"],
    ],
)
def test_sets_are_named_by_lists_patterns_or_repeats(words, capsys):
    assert main(["compare", *words]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["Against", "real", "sim"] in rows
    assert ["RMSD", "in", "y", "(m)", "0.500000"] in rows


def test_a_files_name_may_hold_any_of_the_separators():
    Path("real_1.csv").rename("speed=1,2 [a] 10:30.csv")
    assert compare("speed=1,2 [a] 10:30.csv", "a=speed=1,2 [a] 10:30.csv")["ape"]["rmse"] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["lost.csv"], "'lost.csv' does not exist"),
        (["a=none_*.csv"], "No file matches"),
        (["a="], "has no runs"),
        (["real_1.csv:robot"], "holds one path"),
        (["real_1.csv", "--max-dt", "nan"], "--max-dt"),
        (["real_1.csv", "--origin", "100,0"], "--origin"),
        (["real_1.csv", "-o", "a.pdf"], "must end in .html or .json"),
        (["real_1.csv", "-o", "real_2.csv/a.html"], "cannot be written"),
        (["real_1.csv", "--export", "real_2.csv"], "give --force"),
        (["real_1.csv", "--export", "real_1.csv", "--force"], "one of the inputs"),
        (["real_1.csv", "--export", "{run}.csv", "--force"], "one of the inputs"),
        (["real_1.csv", "sim_1.csv", "-o", "a.html", "--export", "a.tum"], "a_{run}.tum"),
    ],
)
def test_bad_arguments_exit_2_and_change_nothing(words, message, capsys):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert main(["compare", *words]) == 2
    assert message in capsys.readouterr().err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_exports_hold_the_aligned_runs():
    Path("sim_1.csv").rename("=1+1%.csv")
    compare("real_1.csv", "=1+1%.csv", align=True, export=["all.csv", "out/{run}.tum"])
    expected = [[t, t, 0, 0, 0, 0, np.sin(0.25), np.cos(0.25)] for t in range(5)]
    np.testing.assert_allclose(np.loadtxt("out/1_1.tum"), expected, atol=1e-9)
    rows = list(csv.DictReader(Path("all.csv").read_text().splitlines()))
    assert [row["id"] for row in rows] == ["real_1"] * 5 + ["'=1+1%"] * 5
    np.testing.assert_allclose(
        read_run(Path("all.csv"), "real_1").path.xyz, np.array(expected)[:, 1:4]
    )


def test_the_report_is_self_contained_and_keeps_text_as_text():
    name = '<script>alert("x")</script> $\\no$'
    compare({"real": "real_*.csv"}, {name: "sim_*.csv"}, output=["a.html", "a.json"])
    page = Page("a.html")
    assert f"{name} against real" in page.texts
    assert not {"script", "link", "img", "iframe"} & {tag for tag, _ in page.tags}
    assert page.texts.count(name) > 4  # in legends, tooltips and tables
    assert all(link[1:] in page.values("id") for link in page.values("href"))
    assert page.values("href", "a") == [f"#{anchor}" for anchor in page.values("id", "section")]
    assert page.values("id", "section") == [
        "paths",
        "mean-paths",
        "error-along-the-way",
        "measures",
        "runs",
    ]
    assert "0.5000" in page.texts
    assert json.loads(Path("a.json").read_text())["rmsd"]["y"] == pytest.approx(0.5)


def test_the_report_of_a_recorded_run_shows_its_scene_people_and_interactions(tmp_path):
    compare(write_recording(tmp_path / "run"), output="a.html")
    page = Page("a.html")
    assert {"bench", "barrel", "dock", "walker starts"} <= set(page.texts)
    styles = " ".join(page.values("style", "path") + page.values("style", "use"))
    assert all(f"fill: {each}" in styles for each in ("var(--real)", "var(--virtual)", "#2f9e6a"))
    assert re.search(r"stroke-dasharray[^#]{,80}stroke: var\(--soft\)", styles)
    assert "3.00 to 4.00 s: partial, only reported, barrel" in page.texts
    assert "6.00 to 8.00 s: failed, no pose <yet>" in page.texts


@pytest.mark.filterwarnings("error")
def test_a_name_in_a_chart_is_drawn_as_it_is_written():
    name = "$\\no$ <&> \u6a21"
    messages = [interaction(1, name, "failed", "bell \a"), ("/at", POSE, 1, {})]
    compare(write_bag(Path("bag"), messages), output="a.html")
    assert Page("a.html").texts.count(f"robot {name}") == 2  # the lane's label, and its tooltip


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows", [[(0, 1, 2)], [(0, 1, 2), (0, 1, 2)], [(0, 5e5, 6e6), (1, 5e5, 6e6)]]
)
def test_a_run_that_never_moves_is_still_reported(rows):
    write_csv("still.csv", "t,x,y", rows)
    result = compare("a=still.csv,still.csv", "still.csv", scale=True, output=["a.html", "a.json"])
    assert result["frechet"]["distance"] == 0
    assert not any("nan" in trace for trace in Page("a.html").values("d"))


def test_a_person_who_stands_in_the_scene_is_measured_too():
    group = {"pose": {"xyz": [2, 0, 0]}, "children": {"ann": {"class": "person"}}}
    group["children"]["ann"]["pose"] = {"xyz": [0.5, 1, 0]}
    result = compare("real_1.csv", "sim_1.csv", scene={"version": 1, "entities": {"group": group}})
    least = [each["runs"][0]["people"]["least_distance"] for each in result["sets"]]
    assert least == pytest.approx([1, 0.5])


def test_a_floor_is_drawn_apart_from_the_walls_on_it():
    room = {"shape": [{"box": [8, 4, 0.02]}, {"box": [8, 0.1, 2]}]}
    found = bodies(load_scene({"version": 1, "entities": {"room": room}}))
    assert [(body.kind, np.ptp(body.rings[0][:, 1])) for body in found] == [
        ("surface", 4),
        ("virtual", 0.1),
    ]


def test_footprints_are_the_shadows_of_turned_solids_and_of_meshes():
    Path("l.obj").write_text("v 0 0 0\nv 2 0 0\nv 0 1 0\nv -1 0 0\nv 0 -1 0\nf 1 2 3\nf 1 5 4\n")
    log = {"cylinder": {"radius": 0.5, "height": 3}, "pose": {"rpy": [np.pi / 2, 0, 0]}}
    entities = {
        "log": {"shape": log, "pose": {"xyz": [5, 0, 0]}},
        "sheet": {"shape": {"mesh": "l.obj"}},
    }
    log, sheet = bodies(load_scene({"version": 1, "entities": entities}))
    assert shapely.Polygon(log.rings[0]).bounds == pytest.approx((4.5, -1.5, 5.5, 1.5))
    assert shapely.union_all([shapely.Polygon(ring) for ring in sheet.rings]).area == 1.5
