"""The health of all that a scene expects, whether it reports or not. Times are seconds."""

from collections.abc import Iterable, Iterator

from mr_sim_bridge.ros import graph
from mr_sim_bridge.web.console.alerts import FAULTS, guards_of
from mr_sim_bridge.web.console.moment import Vital
from mr_sim_core.scene.entity import GROUND
from mr_sim_core.scene.tree import Scene

QUIET = 1.5  # A node reports once a second, and its process twice.


class Faults:
    """Adds to each fault how long it has lasted."""

    def __init__(self) -> None:
        self._since: dict[str, float] = {}

    def timed(self, vitals: list[Vital], now: float) -> list[Vital]:
        faulty = (vital for vital in vitals if vital.level in FAULTS)
        since = self._since = {v.name: self._since.get(v.name, now) for v in faulty}
        return [
            v._replace(lasted=int(now - since[v.name]))
            if v.name in since and v.lasted is None
            else v
            for v in vitals
        ]


class Health:
    """Of a live graph. A row stays for as long as the scene has its behaviour."""

    def __init__(self) -> None:
        self._reports: dict[str, tuple[float, Vital]] = {}
        self._processes: dict[str, float] = {}  # when each last said that it runs
        self._expected: dict[str, tuple[str, float]] = {}  # each row's process, and since when
        self._scene: Scene | None = None
        self._faults = Faults()

    def hear(self, vitals: Iterable[Vital], now: float) -> None:
        self._reports |= {vital.name: (now, vital) for vital in vitals}

    def hear_process(self, name: str, now: float) -> None:
        self._processes[name] = now

    def vitals(self, scene: Scene, now: float) -> list[Vital]:
        if scene is not self._scene:
            self._scene, before = scene, self._expected
            self._expected = {
                name: (process, before.get(name, ("", now))[1]) for name, process in _rows(scene)
            }
        rows = [self._row(name, *about, now) for name, about in self._expected.items()]
        others = (report for name, report in self._reports.items() if name not in self._expected)
        rows += [vital for heard, vital in others if now - heard < QUIET and vital.level != "ok"]
        return self._faults.timed(rows, now)

    def _row(self, name: str, process: str, since: float, now: float) -> Vital:
        heard, vital = self._reports.get(name, (since, None))
        if now - heard < QUIET:
            return vital or Vital(name, "warn", "no report yet", {})
        if now - self._processes.get(process, -QUIET) < QUIET:
            cause = f"its process '{process}' runs, but its node is starting, inactive or stuck"
        elif vital or process in self._processes:
            cause = f"its process '{process}' hangs, has ended or is cut off"
        else:
            cause = f"its process '{process}' has not started, or cannot be reached"
        what = "silent" if vital else "never heard"
        return Vital(name, "stale", f"{what}, because {cause}", {}, int(now - heard))


def _rows(scene: Scene) -> Iterator[tuple[str, str]]:
    """The name of each row, with its process."""
    homes = {path: name for name, paths in graph.processes(scene).items() for path in paths}
    yield GROUND, homes[GROUND]
    for each in scene.behaviours:
        yield f"{each.entity.path} {each.name}", homes[each.entity.path]
    if watchdog := graph.watchdog(scene):
        yield from ((f"{watchdog} {guard.entity.path}", watchdog) for guard in guards_of(scene))
