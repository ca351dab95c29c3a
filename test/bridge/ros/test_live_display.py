"""What a live graph shows to RViz and on /diagnostics."""

from support.build import laser_scene, save
from support.driver import Driver


def test_markers_come_again_for_an_rviz_that_was_reset_and_never_at_an_old_pose(ros, tmp_path):
    import mr_sim

    posts = {
        f"post{n}": {"shape": {"box": [1, 1, 1]}, "pose": {"xyz": [n, 3, 0]}} for n in range(70)
    }
    ros.run(save(tmp_path, {"entities": posts}))
    arrays = ros.collect("/mr/markers", "visualization_msgs/msg/MarkerArray")

    def shown():
        return {m.ns: m.pose.position.x for array in list(arrays) for m in array.markers if m.ns}

    def reset_and_wait():
        arrays.clear()  # RViz forgets them, and keeps its subscription.
        ros.until(lambda: shown().keys() == posts.keys(), timeout=30)

    ros.until(lambda: arrays)
    reset_and_wait()
    with mr_sim.connect(timeout=60) as world:
        world.set("post60.pose.xyz", [-1, 3, 0])
    ros.until(lambda: shown()["post60"] == -1)
    reset_and_wait()
    assert shown() == {f"post{n}": n for n in range(70)} | {"post60": -1}


def test_losses_that_cannot_be_counted_are_not_shown_as_none(ros, tmp_path):
    ros.run(save(tmp_path, laser_scene()))
    arrays = ros.collect("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
    drivers = Driver(ros), Driver(ros)  # Their sequence numbers cannot be told apart.

    def dropped():
        lasers = [s for array in list(arrays) for s in array.status if s.name.endswith(": laser")]
        return [pair.value for status in lasers for pair in status.values if pair.key == "dropped"]

    ros.until(lambda: "unknown" in dropped(), lambda: [each.send() for each in drivers], timeout=30)
