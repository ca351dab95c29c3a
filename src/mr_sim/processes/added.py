"""The processes that entities added to a running world need, started by the world's own process."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from mr_sim.processes.layout import Graph
from mr_sim.processes.supervisor import Supervisor
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.ros.graph import processes
from mr_sim_core.commands.snapshots import bare
from mr_sim_core.scene import paths, yaml_text
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.portable import portable
from mr_sim_core.scene.tree import Scene


class AddedProcesses:
    """Call it often with the running scene. What the first scene needs, others have started."""

    def __init__(self, graph: Graph, ros: RosArguments) -> None:
        self._graph, self._ros, self._scene = graph, ros, graph.scene
        self._theirs = {command.name for command in graph.commands()}
        self._running: dict[str, tuple[Supervisor, ExitStack]] = {}
        self._folder: Path | None = None

    def __call__(self, scene: Scene | None) -> None:
        """None ends them all."""
        if scene is None:
            self._keep_only(set())
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)
        elif scene is not self._scene:
            self._scene = scene
            self._follow(scene)
        for supervisor, _ in self._running.values():
            supervisor.tend()

    def _follow(self, scene: Scene) -> None:
        needed = self._needed(scene)
        self._keep_only(needed)
        if not needed - self._running.keys():
            return
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="mr_sim_"))
        home = next(iter(processes(self._graph.scene)))
        data = paths.write(portable(scene, bare(scene.document.data)), "world.process", home)
        for command in replace(self._graph, scene=self._saved(data)).commands():
            if command.name in needed - self._running.keys():
                stack, line = ExitStack(), {command.name: command.line(self._ros)}
                self._running[command.name] = (
                    stack.enter_context(
                        Supervisor(line, os.environ | scene.document.environment())
                    ),
                    stack,
                )

    def _needed(self, scene: Scene) -> set[str]:
        layout = replace(self._graph, scene=scene, stand_in=False)
        idle = {name for name, nodes in processes(scene).items() if nodes == ["world"]}
        return {command.name for command in layout.commands()} - self._theirs - idle

    def _saved(self, data: object) -> Scene:
        assert self._folder
        file = self._folder / f"{len(list(self._folder.iterdir()))}.yaml"
        yaml_text.save(file, data)
        return Scene(Document.read(file))

    def _keep_only(self, names: set[str]) -> None:
        for name in self._running.keys() - names:
            self._running.pop(name)[1].close()
