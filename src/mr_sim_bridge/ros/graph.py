"""Which node runs in which process. ``mr-sim run`` and the launch files both start from this."""

from mr_sim_core.api.ports import Output
from mr_sim_core.scene.entity import GROUND, Entity
from mr_sim_core.scene.tree import Scene

MAIN, WATCHDOG = "main", "watchdog"


def process_of(entity: Entity) -> str:
    """The named process of the nearest of its lineage, unless it needs one to itself."""
    if entity.spec.process is None and any(a.kind.own_process for a in entity.behaviours):
        name = entity.path.replace(".", "_")
        return f"{name}_" if name == MAIN else name
    return next((above.spec.process for above in entity.lineage if above.spec.process), MAIN)


def processes(scene: Scene) -> dict[str, list[str]]:
    """The paths of each process's nodes, in the order of activation. The world's comes first."""
    heavy = any(entity.dynamic for entity in scene.mobile)
    layout = {scene.world.process or (GROUND if heavy else MAIN): [GROUND]}
    for entity in dict.fromkeys(attached.entity for attached in scene.behaviours):
        layout.setdefault(process_of(entity), []).append(entity.path)
    return layout


def watchdog(scene: Scene) -> str | None:
    """The name of the watchdog's process, if the scene guards a robot."""
    ports = (p for a in scene.behaviours for p in a.kind(a.params, a.entity).ports().values())
    if not any(isinstance(port, Output) and port.guards and port.topic for port in ports):
        return None
    name, taken = WATCHDOG, processes(scene)
    while name in taken:
        name += "_"
    return name
