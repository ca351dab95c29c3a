import json
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from mr_sim_core.errors import InputError
from mr_sim_core.scene.formats import meshes
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.meshes import load_mesh
from support.models import CUBE, collada, geometry

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def extents(solids):
    return np.ptp(np.vstack([solid.mesh.vertices for solid in solids]), axis=0)


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [("stl", (2, 2, 3)), ("obj", (2, 2, 3)), ("ply", (2, 2, 3)), ("glb", (2, 3, 2))],
)
def test_each_format_comes_out_scaled_with_z_up(tmp_path, suffix, expected):
    trimesh.creation.box((1, 2, 3)).export(file := tmp_path / f"box.{suffix}")
    np.testing.assert_allclose(extents(load_mesh(file, (2, 1, 1))), expected)


@pytest.mark.parametrize(("up", "expected"), [("Y_UP", (1, 3, 2)), ("Z_UP", (1, 2, 3))])
def test_collada_units_and_up_axis_are_converted(tmp_path, up, expected):
    text = trimesh.creation.box((100, 200, 300)).export(file_type="dae").decode()
    text = text.replace("<up_axis>Y_UP", f'<unit name="cm" meter="0.01"/><up_axis>{up}')
    (file := tmp_path / "box.dae").write_text(text)
    np.testing.assert_allclose(extents(load_mesh(file)), expected)


def test_each_material_is_a_solid_with_its_colour_or_texture(tmp_path):
    Image.new("RGB", (4, 4), (0, 0, 255)).save(tmp_path / "blue.png")
    (tmp_path / "m.mtl").write_text("newmtl red\nKd 1 0 0\nnewmtl blue\nmap_Kd blue.png\n")
    faces = "vt 0 0\nvt 1 0\nvt 0 1\nusemtl red\nf 1/1 2/2 3/3\nusemtl blue\nf 3/1 2/2 1/3\n"
    (file := tmp_path / "two.obj").write_text("mtllib m.mtl\n" + TRIANGLE + faces)
    plain, textured = sorted(load_mesh(file), key=lambda solid: solid.mesh.texture is not None)
    assert plain.colour == (1, 0, 0, 1)
    assert textured.colour == (1, 1, 1, 1)
    assert (textured.mesh.texture == (0, 0, 255)).all()


def test_vertex_colours_are_kept(tmp_path):
    box = trimesh.creation.box()
    box.visual.vertex_colors = (0, 255, 0, 255)
    box.export(file := tmp_path / "box.ply")
    assert (load_mesh(file)[0].mesh.colours == (0, 1, 0)).all()


def test_real_models_load(data, caplog):
    (finger,) = load_mesh(data / "models/urdf_tutorial/meshes/l_finger.dae")
    assert finger.mesh.texture is not None
    assert "Traceback" not in caplog.text  # Its bump map is missing.
    assert 0.05 < extents([finger]).max() < 0.2
    chassis = data / "models/p2os_urdf/meshes/p3dx_meshes/chassis.stl"
    np.testing.assert_allclose(extents(load_mesh(chassis)), trimesh.load(chassis).extents)


def test_a_file_is_shared_until_it_changes(tmp_path):
    trimesh.creation.box().export(file := tmp_path / "thing.stl")
    first = load_mesh(file)[0].mesh
    assert load_mesh(file, (1.0, 1.0, 1.0))[0].mesh is first
    trimesh.creation.icosphere(1).export(file)
    assert len(load_mesh(file)[0].mesh.faces) == 80


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("gone.stl", None, "no such mesh file"),
        ("empty.stl", "", "no triangles|cannot be read"),
        ("points.obj", TRIANGLE, "no triangles"),
        ("bad.glb", "not a mesh", "cannot be read"),
        ("bad.dae", "<COLLADA", "cannot be read"),
        ("nan.obj", "v nan 0 0\n" + TRIANGLE + "f 1 2 3\n", "not finite"),
        ("far.obj", "v 1e30 0 0\n" + TRIANGLE + "f 1 2 3\n", "reaches beyond"),
        ("big.stl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("thing.fbx", "", "not a known mesh format"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, text, complaint):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*({complaint})"):
        load_mesh(tmp_path / name)


@pytest.mark.parametrize("limit", ["MOST_TRIANGLES", "MOST_BYTES"])
def test_a_mesh_over_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(meshes, limit, 11)
    trimesh.creation.box().export(file := tmp_path / "box.stl")
    with pytest.raises(InputError, match="Simplify it"):
        load_mesh(file)


@pytest.mark.parametrize("suffix", ["stl", "obj", "ply", "glb", "dae"])
def test_triangles_are_counted_before_they_are_read(tmp_path, monkeypatch, suffix):
    file = tmp_path / f"cube.{suffix}"
    _ = collada(file, geometry("g")) if suffix == "dae" else CUBE.export(file)
    with monkeypatch.context() as patch:
        patch.setattr(meshes, "MOST_TRIANGLES", 11)
        patch.delattr(trimesh, "load")
        patch.delattr(np, "loadtxt")
        with pytest.raises(InputError, match="more triangles than the limit of 11"):
            load_mesh(file)
    monkeypatch.setattr(meshes, "MOST_TRIANGLES", 12)
    assert len(load_mesh(file)[0].mesh.faces) == 12


@pytest.mark.parametrize("header", [b"", b"solid part"])
def test_an_stl_may_have_spare_bytes_but_not_too_few(tmp_path, header):
    whole = header.ljust(80) + CUBE.export(file_type="stl")[80:]
    (file := tmp_path / "c.stl").write_bytes(whole + b"\r\n\0")
    np.testing.assert_allclose(extents(load_mesh(file)), 1)
    file.write_bytes(whole[:-60])
    with pytest.raises(InputError, match=r"cut short.* 10 of 12 triangles"):
        load_mesh(file)


def test_a_gltf_is_refused_by_the_extension_that_it_needs(tmp_path):
    text = json.dumps({"extensionsRequired": ["KHR_draco_mesh_compression"]}).encode()
    (tmp_path / "c.gltf").write_bytes(text)
    (tmp_path / "c.glb").write_bytes(
        struct.pack("<4s3I4s", b"glTF", 2, 0, len(text), b"JSON") + text
    )
    for name in "c.gltf", "c.glb":
        with pytest.raises(InputError, match=r"KHR_draco_mesh_compression.*without Draco"):
            load_mesh(tmp_path / name)


@pytest.mark.parametrize("missing", ["gone.mtl", "gone.png"])
def test_an_obj_names_the_files_that_it_lacks(tmp_path, missing):
    (tmp_path / "m.mtl").write_text("newmtl a\nmap_Kd gone.png\n")
    library = "gone.mtl" if missing == "gone.mtl" else "m.mtl"
    text = f"\ufeff{TRIANGLE}mtllib {library}\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"
    (file := tmp_path / "a.obj").write_text(text, "utf-8")
    np.testing.assert_allclose(extents(load_mesh(file, left_out=(notes := Notes()))), (1, 1, 0))
    assert notes.lines()[0].endswith(f"{missing} in a.obj")
