import sys

import numpy as np
import pytest

import mr_sim
from mr_sim.cli import main
from support.build import T0, laser_scene, odom, save, scan, write_bag
from support.driver import SCAN, Driver
from support.pictures import image


def camera_scene(folder, topic="image", **keys):
    camera = {"type": "camera", "input": topic, "output": "mr/image"} | keys
    eye = {"reality": "real", "pose": {"xyz": [0, 0, 1]}, "behaviours": [camera]}
    return save(folder, {"entities": {"eye": eye}})


@pytest.mark.parametrize(
    "bag",
    [
        "laser/pioneer_sick",
        "laser/hokuyo.bag",
        "laser/rplidar_mocap.bag",
        "camera/raspicam_aruco.bag",
        "cloud/ouster_os1.mcap",
    ],
)
def test_the_first_scene_of_a_real_recording_shows_its_barrel(data, tmp_path, bag):
    scene = tmp_path / "scene.yaml"
    assert main(["init", str(data / bag), "-o", str(scene)]) == 0
    assert main(["init", str(data / bag), "-o", str(scene)]) == 2
    summary = mr_sim.replay(scene, data / bag, tmp_path / "out", duration=3, topics=[])
    assert summary.ok
    assert summary.streams[0].augmented > 0
    assert main(["doctor", str(scene), str(data / bag)]) == 0


def test_what_a_recording_says_stays_text_in_the_first_scene(tmp_path):
    frame = "x\nclients: {a: 1} #"
    bag = write_bag(
        tmp_path / "in",
        [("/odom", T0, odom(T0, frame=frame)), ("/scan", T0, scan(T0, frame=frame + "y"))],
    )
    assert main(["init", str(bag), "-o", str(tmp_path / "scene.yaml")]) == 0
    assert f"(world frame: {frame})" in mr_sim.check(tmp_path / "scene.yaml")


@pytest.mark.parametrize(
    ("scene", "skew", "expected"),
    [
        (laser_scene({"input": "base_scan"}), 0, ["no /base_scan", "/scan"]),
        (laser_scene(mount="tf"), 0, ["does not connect 'laser'", "a pose in the scene"]),
        (laser_scene(world={"frame": "map"}), 0, ["Set world.frame to 'odom'"]),
        (laser_scene(), 7, ["7.00 s ahead of those of /odom", "time_offset: -7.00"]),
    ],
)
def test_the_doctor_names_a_bags_problem_and_its_mend(tmp_path, capsys, scene, skew, expected):
    times = T0 + np.arange(20) / 10
    bag = write_bag(
        tmp_path / "in",
        [r for t in times for r in (("/odom", t, odom(t)), ("/scan", t, scan(t + skew)))],
    )
    assert main(["doctor", str(save(tmp_path, scene)), str(bag)]) == 1
    printed = capsys.readouterr().out
    assert all(text in printed for text in expected), printed


def test_the_doctor_finds_a_camera_without_a_calibration(data, tmp_path, capsys):
    scene = camera_scene(tmp_path, "spot/camera/frontleft/image")
    assert main(["doctor", str(scene), str(data / "camera/spot_encodings/raw.bag")]) == 1
    assert "calibration" in capsys.readouterr().out


def test_init_and_doctor_on_a_live_graph(ros, tmp_path):
    driver, scene = Driver(ros, out="/unused", reliable=False), tmp_path / "scene.yaml"
    ros.collect("/cmd_vel", "geometry_msgs/msg/TwistStamped")

    def command(*words):
        process = ros.spawn(sys.executable, "-m", "mr_sim", *words, "--duration", "1.5")
        ros.until(lambda: process.poll() is not None, driver.send, 0.05)
        return process.returncode

    assert command("init", "-o", scene) == 0, ros.log()
    assert "\n      - {type: drive_guard, input: mr/cmd_vel, output: cmd_vel" in scene.read_text()
    assert command("doctor", scene) == 0, ros.log()

    ros.collect("/scan", SCAN, reliable=False)
    ros.publisher("/cmd_vel", "geometry_msgs/msg/TwistStamped")
    changes = [
        "robot.behaviours.drive_guard.stamped=false",
        "robot.behaviours.position.output=mr/odom",
        "robot.behaviours.position.qos=best_effort",
    ]
    ros.collect("/mr/odom", "nav_msgs/msg/Odometry")
    assert command("doctor", scene, *(f"--set={change}" for change in changes)) == 1
    for text in (
        "bypasses the guard",
        "reads the raw /scan",
        "Remove 'stamped'",
        "wants /mr/odom reliable",
    ):
        assert text in ros.log()


@pytest.mark.slow
def test_the_doctor_counts_large_messages_that_a_default_driver_loses(ros, tmp_path):
    code = (
        "import os, time; [os.environ.pop(k) for k in list(os.environ) if 'PROFILES' in k]\n"
        "import rclpy; from sensor_msgs.msg import Image\n"
        "rclpy.init(); n = rclpy.create_node('driver')\n"
        "p = n.create_publisher(Image, 'image', rclpy.qos.qos_profile_sensor_data)\n"
        "m = Image(width=1920, height=1080, step=5760, encoding='rgb8', data=bytes(6220800))\n"
        "n.create_timer(0.05, lambda: p.publish(m)); rclpy.spin(n)"
    )
    ros.spawn(sys.executable, "-c", code)
    ros.until(lambda: ros.node.count_publishers("/image"))
    scene = camera_scene(tmp_path, lens={"width": 1920, "height": 1080, "fov": 1})
    assert (
        ros.spawn(sys.executable, "-m", "mr_sim", "doctor", scene, "--duration", "1.5").wait(90)
        == 1
    )
    assert "fastdds.xml" in ros.log()


@pytest.mark.slow
def test_the_doctor_does_not_trust_a_camera_that_sent_one_picture(ros, tmp_path):
    pictures = ros.publisher("/image", "sensor_msgs/msg/Image")
    scene = camera_scene(tmp_path, lens={"width": 64, "height": 48, "fov": 1})
    doctor = ros.spawn(sys.executable, "-m", "mr_sim", "doctor", scene, "--duration", "0.5")
    ros.until(pictures.ros.get_subscription_count)
    pictures.send(image(np.zeros((48, 64, 3), np.uint8), "rgb8"))
    assert doctor.wait(90) == 1
    assert "/image has a publisher, but hardly a message arrived" in ros.log()
