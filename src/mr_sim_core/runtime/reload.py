"""Swaps the scene under a running runtime, all or nothing."""

from collections.abc import Callable

from mr_sim_core.runtime.message_part import MessagePart
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.tree import Scene


def reload(runtime: Runtime, scene: Scene, then: Callable[[], None] = lambda: None) -> None:
    """Makes every behaviour anew, with its memory. If that or ``then`` raises, nothing changes."""
    runtime.flush()
    saved, old = dict(vars(runtime)), dict(runtime.stages)
    hosted = {stages.attached.entity.path: stages.active for stages in old.values()}
    runtime.host.send_scene(scene)  # Other processes load it meanwhile, and wait for its state.
    try:
        runtime.bind(scene, runtime.wiring.names, runtime.mirror)
        new = {
            attached.key: MessagePart(runtime, attached, old.get(attached.key))
            for attached in scene.behaviours
            if attached.entity.path in hosted or not runtime.host.live
        }
        then()
    except BaseException:
        if runtime.mirror is not saved["mirror"]:
            runtime.mirror.retire(saved["mirror"])
        vars(runtime).update(saved)
        runtime.host.send_scene(runtime.scene)
        raise
    for key, stages in old.items():
        if key not in new or not new[key].continues(stages):
            stages.switch(False)
        vars(stages.behaviour).clear()  # Its buffers would wait for the collector.
    saved["mirror"].retire(runtime.mirror)
    runtime.mirror.apply_tolerances()
    runtime.holds = {key: hold for key, hold in runtime.holds.items() if key in new}
    runtime.roster.stages = new
    runtime.freshness.forget_removed()
    runtime.host.scene_changed()
    for stages in new.values():
        if not stages.active and hosted.get(stages.attached.entity.path, True):
            stages.switch(True)
    runtime.roster.index(runtime.wiring)
