"""Takes a snapshot: a valid scene with poses as they are now, and other state under `snapshot`."""

from typing import Any

from mr_sim_core.commands import reading, snapshots
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.plain_data import encode, plain
from mr_sim_core.scene import paths
from mr_sim_core.scene.portable import portable


def take(scenario: Scenario) -> dict[str, Any]:
    """As plain data that means the same wherever it is saved."""
    scene, data = scenario.runtime.scene, capture(scenario)
    with scenario.runtime.host.off_loop():
        return plain(portable(scene, snapshots.bare(data))) | {
            key: plain(data[key]) for key in ("values", "snapshot")
        }


def capture(scenario: Scenario) -> dict[str, Any]:
    """With paths as the first scene has them. It shares all that has not moved with the scene."""
    runtime, world = scenario.runtime, scenario.world
    motions, moved = {}, {}
    for row, (pose, (linear, angular)) in world.motions.items():
        entity = world.scene.entities[row]
        motions[entity.path] = [*pose, *linear, *angular]
        if not entity.link and (present := reading.present_pose(scenario, entity)):
            moved[entity] = present
    snapshot = {
        "clock": runtime.now,
        "world_clock": world.time,
        "elapsed": world.elapsed,
        "seed": world.scene.world.seed,
        "motions": motions,
        "step_parts": {k: snapshots.memory_of(it.behaviour) for k, it in world.step_parts.items()},
        "message_parts": runtime.host.remote_memories() | snapshots.message_memories(runtime),
        "shared": encode(world.shared),
        "inside": sorted(scenario.crossings.inside),
        **plain(scenario.triggers.state),
    }
    if pieces := runtime.mirror.surroundings.pieces:
        snapshot["surroundings"] = pieces
    data, values = scenario.data, scenario.values
    with runtime.host.off_loop():
        for entity, present in moved.items():
            if not snapshots.same_pose(present, entity.pose):
                data = paths.replaced(data, (*entity.place, "pose"), reading.pose_data(present))
    return {"version": 1, **data, "values": values, "snapshot": snapshot}
