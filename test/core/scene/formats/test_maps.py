import math

import numpy as np
import pytest
import shapely
import yaml
from PIL import Image

import mr_sim
from mr_sim_core.errors import InputError
from mr_sim_core.scene.formats.nav2 import read_map
from mr_sim_core.scene.tree import load_scene
from support.build import twist
from support.rig import Rig

ANGLES = np.radians(np.arange(360) - 179.77)


def write_map(folder, pixels, **keys):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(folder / "map.png")
    description = {"image": "map.png", "resolution": 0.5, "origin": [0, 0, 0], "negate": 0} | keys
    (folder / "map.yaml").write_text(yaml.safe_dump(description))
    return folder / "map.yaml"


def scan_in(shape, xyz):
    laser = {"type": "laser", "output": "scan", "angle_min": ANGLES[0], "angle_max": ANGLES[-1]}
    laser |= {"range_min": 0, "range_max": 100}
    eye = {"pose": {"xyz": xyz}, "behaviours": [laser]}
    return Rig({"entities": {"walls": {"shape": shape}, "eye": eye}}).last("/scan").ranges


def shapely_scan(walls, x, y):
    ends = np.column_stack([x + 100 * np.cos(ANGLES), y + 100 * np.sin(ANGLES)])
    met = shapely.intersection(shapely.linestrings([[(x, y), end] for end in ends]), walls)
    return np.nan_to_num(shapely.distance(shapely.Point(x, y), met), nan=np.inf)


def squares(flags, size):
    """Of a picture, whose first row is its top."""
    rows, columns = np.nonzero(flags[::-1])
    corners = np.array([columns, rows, columns + 1, rows + 1]) * size
    return shapely.union_all(shapely.box(*corners))


@pytest.mark.parametrize("z", [0.0, 1.4])
def test_a_scan_of_a_turned_map_agrees_with_shapely(tmp_path, z):
    dark = np.random.default_rng(1).random((23, 31)) < 0.12
    dark[9:14, 13:18] = False
    file = write_map(tmp_path, np.where(dark, 0, 254), origin=[3, -2, 0.4])
    walls = shapely.affinity.rotate(squares(dark, 0.5), 0.4, (0, 0), use_radians=True)
    x, y = (
        3 + 7.7 * math.cos(0.4) - 5.8 * math.sin(0.4),
        -2 + 7.7 * math.sin(0.4) + 5.8 * math.cos(0.4),
    )
    expected = shapely_scan(shapely.affinity.translate(walls, 3, -2), x, y)
    shape = {"map": {"file": str(file), "height": 1.5}}
    assert scan_in(shape, [x, y, z]) == pytest.approx(expected, abs=1e-4)
    assert np.isinf(scan_in(shape, [x, y, 1.6])).all()


def test_the_willow_map_loads_and_check_points_out_its_grey_walls(data):
    file = data / "maps" / "willow-2010-02-18-0.10.yaml"
    pixels = np.asarray(Image.open(file.with_suffix(".pgm"))).copy()
    ranges = scan_in({"map": {"file": str(file), "threshold": 0.21}}, [20.33, 38.41, 0.3])
    pixels[:150] = pixels[300:] = pixels[:, :130] = pixels[:, 280:] = 255
    expected = shapely_scan(squares(pixels < 255 * 0.79, 0.1), 20.33, 38.41)
    assert (near := expected < 7).sum() > 250
    assert ranges[near] == pytest.approx(expected[near], abs=1e-4)
    assert "'threshold: 0.2'" in mr_sim.check({"entities": {"w": {"shape": {"map": str(file)}}}})


@pytest.mark.parametrize(
    ("keys", "pixels", "wanted"),
    [
        ({}, [0, 89, 90, 205, 206, 254], "##??.."),
        ({"negate": 1}, [0, 89, 166, 255], ".?##"),
        ({"mode": "raw"}, [0, 50, 100, 255], "..#?"),
        ({"mode": "scale"}, [[0, 0, 0, 255], [0, 0, 0, 0], [150, 150, 150, 255]], "#?."),
        ({}, [[255, 0, 0], [255, 255, 0], [250, 250, 250]], "#?."),
    ],
)
def test_cells_are_classed_by_the_map_servers_rules(tmp_path, keys, pixels, wanted):
    grid = read_map(write_map(tmp_path, [pixels], **keys))
    assert "".join(np.where(grid.occupied, "#", np.where(grid.free, ".", "?"))[0]) == wanted


def test_a_robot_stops_at_unknown_cells_that_are_walls(tmp_path):
    file = str(write_map(tmp_path, [[254, 254, 254, 205]] * 4))
    robot = {"shape": {"box": [0.4, 0.4, 0.4]}, "pose": {"xyz": [0.5, 1, 0.3]}}
    robot["behaviours"] = [{"type": "drive", "input": "go", "timeout": 0}]
    walls = {"shape": {"map": {"file": file, "unknown": "wall"}}}
    rig = Rig({"entities": {"robot": robot, "walls": walls}})
    rig.send("/go", twist(1.0))
    rig.run_to(2.5)
    assert rig.pose("robot").x == pytest.approx(1.3, abs=0.005)
    assert "4 unknown cells" in mr_sim.check({"entities": {"w": {"shape": {"map": file}}}})


def test_a_map_is_parsed_once_until_its_picture_changes(tmp_path):
    scene = {"entities": {"w": {"shape": {"map": str(write_map(tmp_path, [[0, 254]]))}}}}
    first = load_scene(scene)["w"].solids[0].mesh
    assert load_scene(scene)["w"].solids[0].mesh is first
    write_map(tmp_path, [[0, 0, 0]])
    assert load_scene(scene)["w"].solids[0].mesh.vertices[:, 0].max() == 1.5


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"resolution": 0}, r"map.yaml:\d+: .*'resolution'"),
        ({"origin": [1, 2]}, "'origin'"),
        ({"image": "gone.pgm"}, r"map.yaml:1: there is no file 'gone.pgm'"),
        ({"image": "map.yaml"}, "the picture cannot be read"),
    ],
)
def test_a_bad_map_is_explained(tmp_path, keys, said):
    with pytest.raises(InputError, match=said):
        load_scene({"entities": {"w": {"shape": {"map": str(write_map(tmp_path, [[0]], **keys))}}}})


def height_at(terrain, x, y):
    down = {"type": "laser", "output": "scan", "beams": 1, "angle_min": 0}
    eye = {"pose": {"xyz": [x, y, 20], "rpy": [0, math.pi / 2, 0]}, "behaviours": [down]}
    entities = {"land": {"shape": {"heightmap": terrain}}, "eye": eye}
    return 20 - Rig({"world": {"ground": False}, "entities": entities}).last("/scan").ranges[0]


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1.0)])
def test_a_height_map_has_its_top_towards_y_and_white_at_full_height(tmp_path, dtype, white):
    rows, columns = np.mgrid[0:3, 0:4]
    Image.fromarray(((columns + 2 - rows) * white / 5).astype(dtype)).save(tmp_path / "h.tiff")
    terrain = {"file": str(tmp_path / "h.tiff"), "size": [30, 10, 5]}
    for x, y in [(-14, -4), (3.3, 1.2), (14.9, 4.9)]:
        assert height_at(terrain, x, y) == pytest.approx((x + 15) / 10 + (y + 5) / 5, abs=1e-4)


def test_voids_and_lost_detail_of_a_height_map_are_named(tmp_path):
    levels = np.ones((3, 1025), "f4")
    levels[:, :100] = np.nan
    Image.fromarray(levels).save(tmp_path / "h.tiff")
    terrain = {"file": str(tmp_path / "h.tiff"), "size": [10, 10, 2]}
    report = mr_sim.check({"entities": {"land": {"shape": {"heightmap": terrain}}}})
    assert "513 x 3 of its 1025 x 3 pixels" in report
    assert "150 samples without a height" in report
    assert (height_at(terrain, -4.8, 1), height_at(terrain, 1, 1)) == (-np.inf, 2)
