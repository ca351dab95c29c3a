import pytest

from mr_sim_core.errors import InputError
from mr_sim_core.scene.files import find_file


def package(folder, name):
    (folder / "urdf").mkdir(parents=True)
    if name:
        text = f"<package><!-- <name>old</name> -->\n<name> {name} </name></package>"
        (folder / "package.xml").write_text(text)
    (folder / "a.stl").touch()
    return folder


@pytest.mark.parametrize("where", ["Mine/own", "Mine/Other", "Their_Repo/common/description"])
def test_a_clone_goes_by_the_name_in_its_package_xml(tmp_path, where):
    wanted, own = package(tmp_path / "ws" / where, "the_arm"), tmp_path / "ws/Mine/own"
    if not own.exists():
        package(own, "own")
    assert find_file("package://the_arm/a.stl", own / "urdf") == wanted / "a.stl"


def test_a_folder_without_package_xml_serves_beside_the_file(tmp_path):
    meshes = package(tmp_path / "meshes", None)
    assert find_file("package://meshes/a.stl", tmp_path) == meshes / "a.stl"


@pytest.mark.parametrize("name", ["far_arm", None])
def test_the_advice_for_a_missing_package_works(tmp_path, monkeypatch, name):
    far, here = package(tmp_path / "far" / ("Repo" if name else "far_arm"), name), tmp_path / "here"
    here.mkdir()
    with pytest.raises(InputError, match="add its folder to ROS_PACKAGE_PATH"):
        find_file("package://far_arm/a.stl", here)
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(far))
    assert find_file("package://far_arm/a.stl", here) == far / "a.stl"


def test_two_clones_of_one_package_are_ambiguous_unless_one_is_ignored(tmp_path):
    first, second = (package(tmp_path / name, "twice") for name in "AB")
    with pytest.raises(InputError, match=f"both {first} and {second}"):
        find_file("package://twice/a.stl", tmp_path)
    (first / "COLCON_IGNORE").touch()
    assert find_file("package://twice/a.stl", tmp_path) == second / "a.stl"


def test_a_name_in_the_wrong_case_is_pointed_out(tmp_path):
    with pytest.raises(InputError, match=r"Did you mean 'a\.stl'"):
        find_file("A.STL", package(tmp_path / "p", None))
