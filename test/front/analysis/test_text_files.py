import math
import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mr_sim import InputError
from mr_sim.analysis.readers import read_run

TIMES, XY = [0.5, 1.5], [[1.25, -2], [1003.5, 4]]
TURN = Rotation.from_euler("xyz", [0.1, 0.2, 0.3])
PAPER_LOG = """Column1;Column2;Column3;Column4;Column5;Column6
Time;ID;posX;posZ;rotY;robotCamY
4294967,009;player_3_human;-10;-5;318,1;-
4294967,009;player_2_robot;-7,9;-1,8;90;32,55253
0,213;player_3_human;-10;-5;311,9;-
0,213;player_2_robot;-7,7;-1,3;90;32,54705
"""
ROOM_LOG = """time,id,kind,x,y,z,heading,look_heading
0,ann,person,0,1,0,0,
0,r1,robot,0,0,0,7,0.2
0,r2,robot,5,0,0,0,0
1,ann,person,1,1,0,0,
1,r1,robot,1,0,0,7,0.2
1,r2,robot,6,0,0,0,0
"""


@pytest.fixture
def read(tmp_path):
    def read(content, track=None):
        file = tmp_path / "run.dat"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_run(file, track)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "time,x,y\n0.5,1.25,-2\n1.5,1003.5,4",
        "\ufeffTIME;X;Y\r\n0,5;1,25;-2\r\n1,5;1.003,5;4\r\n",
        "Run 3, of x and y\n\n;;\n Time ; X ; Y ;\n0,5;1,25;\u22122;\n;;;\n1,5;1\xa0003,5;4;\n",
        'sep=,\n"t","x","y"\n"0,5","1,25",-2\n"1,5","1003,5",4\n',
        't,x,y,note\n0.5,1.25,-2,"a, b\nc"\n1.5,"1,003.5",4,\nTotal,1004.75,2,\nEnd of log\n',
        "Zeit ü\rt\tx\ty\r0.5\t1.25\t-2\r1.5\t1003.5\t4\r".encode("cp1252"),
        "t\tx\ty\n0.5\t1.25\t-2\n1.5\t1003.5\t4\n".encode("utf-16"),
        "# t [s]  x [m]  y [m]\n 0.5  1.25  -2\n # a pause\n 1.5  1003.5  4\n",
        "t,x,y\n[ms],mm,cm\n500,1250,-200\n1500,1003500,400\n",
        "0.5 1.25 -2 0 0 0 0 1 # start\n1.5 1003.5 4 0 0 0 0 1\n",
        "id,t,x,y\n#1,0.5,1.25,-2\n#1,1.5,1003.5,4\n",
        "y_cm,Time (ms),X [mm]\n-200,500,1250\n400,1500,1003500\n",
        "t,x,y\n1.5,1003.5,4\nt,x,y\n1,,\n1,nan,3\n0.5,1.25,-2\n2.5,10",
        "t,x,y\n00:00:00.5,1.25,-2\n0:00:01.5,1003.5,4\n",
        "t,x,y\n1970-01-01T01:00:00.5+01:00,1.25,-2\n1.1.1970 0:00:01.5,1003.5,4\n",
        "id,sec,nanosec,x,y\n1,0,5e8,1.25,-2\n2,1,5e8,1003.5,4\n",
        "%time,field.header.stamp,field.pose.position.x,field.pose.position.y,field.twist.linear.x\n"
        "7,0.5,1.25,-2,9\n8,1.5,1003.5,4,9\n",
        "# x, y and z are in metres\n0.5 1.25 -2 0 0 0 0 1\n1.5 1003.5 4 0 0 0 0 1\n",
        "0,5 1,25 -2 0 0 0 0 1\n1,5 1003,5 4 0 0 0 0 1\n",
        "My run\n0.5, 1.25, -2, 0, 0, 0, 0, 1\n1.5, 1003.5, 4, 0, 0, 0, 0, 1\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    path = read(content).path
    np.testing.assert_allclose(path.times, TIMES)
    np.testing.assert_allclose(path.xyz[:, :2], XY)


def test_what_is_left_out_is_said(read):
    notes = " ".join(read("t,x,y\n2,1,1\n1,,\n0,1,1\nlost the link\n3,2,2\n4,1").notes)
    for words in ("cut short", "as text, from line 5", "1 of the 4 poses", "sorted"):
        assert words in notes


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("t,x,y\n0,1,1\n#DIV/0!,2,2\n2,3,3\n", "1 of the 3 poses"),
        ("t,x,y\n0,0,0\n0,5,5\n1,1,0\n1,6,5\n", "give it a column 'id'"),
        (ROOM_LOG.replace("1,ann", "1,Ann").replace("r2", ""), "'ann' and 'Ann'.*no id"),
    ],
)
def test_a_suspect_file_is_read_with_a_note(read, content, words):
    assert re.search(words, " ".join(read(content).notes))


def test_an_id_is_the_same_however_its_accents_are_stored(read):
    assert len(read("id,x,y\nZo\u00eb,0,0\nZoe\u0308,1,0\nb,0,0\nb,1,1\n", "Zo\u00eb").path) == 2


def test_each_format_gives_the_same_pose(read):
    x, y, z, w = TURN.as_quat()
    matrix = " ".join(map(str, np.c_[TURN.as_matrix(), [1, 2, 3]].ravel()))
    names = "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], "
    names += "q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z []\n"
    euroc = f"1403636580500000000,1,2,3,{w},{x},{y},{z}"
    for name, content in [
        ("TUM", f"1403636580.5 1 2 3 {x} {y} {z} {w}"),
        ("KITTI", matrix),
        ("EuRoC", names + euroc),
        ("EuRoC", euroc + ",0" * 9),
        ("CSV", f"t,x,y,z,roll,pitch,yaw (deg)\n1403636580500,1,2,3,0.1,0.2,{math.degrees(0.3)}"),
    ]:
        run = read(content)
        assert run.format == name
        assert name == "KITTI" or run.path.times == pytest.approx([1403636580.5], abs=1e-6)
        np.testing.assert_allclose(run.path.xyz, [[1, 2, 3]])
        assert abs(run.path.quaternions[0] @ TURN.as_quat()) == pytest.approx(1)


def test_the_papers_log_is_turned_from_unitys_axes_and_its_clock_unwrapped(read):
    run = read(PAPER_LOG)
    assert (run.track, list(run.people)) == ("player_2_robot", ["player_3_human"])
    np.testing.assert_allclose(run.path.xyz, [[-1.8, 7.9, 0], [-1.3, 7.7, 0]])
    np.testing.assert_allclose(np.diff(run.path.times), [0.5], atol=1e-6)
    forward = Rotation.from_quat(run.path.quaternions[0]).apply([1, 0, 0])
    np.testing.assert_allclose(forward, [0, -1, 0], atol=1e-12)


def test_a_log_of_several_robots_needs_one_named(read):
    with pytest.raises(InputError, match=r"r1, r2, ann\. Name one, as in .*run\.dat:r1"):
        read(ROOM_LOG)
    run = read(ROOM_LOG, "r1")
    assert list(run.people) == ["ann"]
    assert run.path.quaternions[0, 2] == pytest.approx(math.sin(3.5))
    assert read(ROOM_LOG, "ann").people == {}


def test_a_heading_of_doubtful_unit_is_left_out_with_the_mend(read):
    run = read("x,y,heading\n0,0,90\n1,0,180\n")
    assert run.path.quaternions is None
    assert "heading (deg)" in run.notes[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a trajectory"),
        ("time,x,y\n", "no rows"),
        ("0,1,2\n1,2,3\n", "3 columns and no header.*time,x,y or x,y,z"),
        ("a,b,c\n0,1,2\n", "no header that names x and y"),
        ("a,b,c,d,e,f,g,h\n0,1,2,3,0,0,0,1\n", "line 1: the header names no x"),
        ("1403636580500000000,1,2,3,1,0,0,0\n", "EuRoC .* or TUM"),
        ("1 2 3 4 5 6 7 8 9 10 11 12\n", "no rotation matrices"),
        ("t,x,y,pos_x\n0,1,2,3\n", "'x' and 'pos_x' could each be"),
        ("t,x (furlong),y\n0,1,2\n", "unit of 'x .furlong.'"),
        ("t,x,y\n0,1,5,2,5\n", "line 2: it has 5 cells.*commas"),
        ('t,x,y\n0,"1,234",2\n', "'1,234' may mark decimals or thousands"),
        ("t;x;y\n0,5;1,5;2\n1,5;2.5;3\n", "line 3: '2.5' under 'x'.*decimal mark is ','"),
        ("t,x,y\n0,1,2\n1,1O,2\n", "line 3: '1O' under 'x' is not a number"),
        ("t,x,y\n0,1,2\n1,1\n2,3,4\n", "line 3: it has 2 cells"),
        ("t,x,y\n01/02/2024 10:00:00,1,2\n", "line 2.*one way only"),
        ("0 1 2 3x 0 0 0 1\n1 1 2 3 0 0 0 1\n", "line 1: '3x' under 'z'"),
        ("lat,lon\n120,45\n", "not swapped"),
        ("t,x,y\n0,1e20,2\n", "no pose with a valid position"),
        ("<html></html>", "not GPX or KML"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_reason(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)
