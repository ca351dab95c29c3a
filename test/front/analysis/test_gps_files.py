import re
import zipfile

import numpy as np
import pytest
from pyproj import Geod

from mr_sim import InputError, compare
from mr_sim.analysis.readers import read_run
from support.runs import write_csv

GEOD = Geod(ellps="WGS84")


def gaps(one, other):
    """Metres between rows of longitude, latitude and altitude."""
    return np.hypot(GEOD.inv(*one[:, :2].T, *other[:, :2].T)[2], one[:, 2] - other[:, 2])


@pytest.mark.parametrize(("name", "track"), [("visnjan.gpx", None), ("husky.bag", "/fix")])
def test_a_real_track_survives_kml_within_a_centimetre(data, tmp_path, name, track):
    compare(data / "gps" / name, track=track, export=tmp_path / "out.kml")
    before, after = read_run(data / "gps" / name, track).path, read_run(tmp_path / "out.kml").path
    assert gaps(before.xyz, after.xyz).max() < 1e-4
    np.testing.assert_allclose(after.times, before.times, rtol=0, atol=2e-6)
    assert compare(data / "gps" / name, tmp_path / "out.kml", track=track)["ape"]["max"] < 1e-4


def test_a_gpx_track_has_its_files_points_and_its_geodesic_length(data):
    file = data / "gps" / "visnjan.gpx"
    found = re.findall(r'<trkpt lat="(.*?)" lon="(.*?)"><ele>(.*?)<', file.read_text())
    fixes = np.array(found, float)[:, [1, 0, 2]]
    np.testing.assert_array_equal(read_run(file).path.xyz, fixes)
    length = compare(file, planar=True)["sets"][0]["runs"][0]["length"]
    assert length == pytest.approx(GEOD.line_length(*fixes[:, :2].T), rel=1e-4)


def test_a_local_path_is_placed_east_and_north_of_the_origin(tmp_path):
    run, out = write_csv(tmp_path / "a.csv", "x,y", [(100, 0), (0, 200)]), tmp_path / "a.kml"
    with pytest.raises(InputError, match="--origin"):
        compare(run, export=out)
    scene = {"version": 1, "world": {"geo": {"latitude": -36.85, "longitude": 179.9999}}}
    compare(run, export=out, scene=scene)
    ends = read_run(out).path.xyz
    bearings, _, distances = GEOD.inv([179.9999] * 2, [-36.85] * 2, ends[:, 0], ends[:, 1])
    np.testing.assert_allclose([bearings, distances], [[90, 0], [100, 200]], atol=1e-3)


def test_the_lines_of_a_kmz_are_chosen_by_name(tmp_path):
    line = "<Placemark><name>{}</name>"
    line += "<LineString><coordinates>{}</coordinates></LineString></Placemark>"
    pin = "<Placemark><Point><coordinates>9,9</coordinates></Point></Placemark>"
    lines = line.format("out", "1,2,0 3, 4,0") + line.format("back", "3,4 1,2")
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", f"\n<?xml version='1.0'?><kml>{pin}{lines}</kml>")
    with pytest.raises(InputError, match="out, back"):
        read_run(tmp_path / "a.kmz")
    path = read_run(tmp_path / "a.kmz", "out").path
    assert (path.xyz.tolist(), path.has_height, path.times) == ([[1, 2, 0], [3, 4, 0]], False, None)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<gpx>\n<trk>", "line 2: no element found"),
        ("<gpx></gpx>", "holds no track"),
        ('<gpx><wpt lat="1"/></gpx>', "lacks its lat or lon"),
        ('<!DOCTYPE kml [<!ENTITY a "b">]><kml>&a;</kml>', "XML entities"),
    ],
)
def test_bad_xml_is_refused_with_the_reason(tmp_path, content, words):
    (tmp_path / "a.gpx").write_text(content)
    with pytest.raises(InputError, match=words):
        read_run(tmp_path / "a.gpx")
