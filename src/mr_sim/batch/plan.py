"""Reads an experiment file, checks it, and lists its runs."""

import glob
import hashlib
import itertools
import json
import math
import os
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_sim import __version__
from mr_sim.batch import draws
from mr_sim.batch.inputs import files_in, named_files, signature
from mr_sim.batch.job import Job, Result, Setting
from mr_sim.batch.recorded_path import Clip, OnPath
from mr_sim.batch.resolving import is_on_path, resolve
from mr_sim.batch.spec import MOST_RUNS, ExperimentSpec
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.nodes import Origin, Source
from mr_sim_core.scene.tree import Scene
from mr_sim_core.scene.yaml_text import Place


class Plan:
    """Every scene with every bag, every combination of the sweep, and every seed, in that order.

    A search varies each of those, and ``count`` is then its budget.
    ``fingerprint`` changes with whatever would change a result.
    """

    def __init__(self, file: Path) -> None:
        data, lines = yaml_text.parse(yaml_text.read_text(file), str(file))
        self._document = _Experiment(data, file.resolve().parent, str(file), lines)
        self.spec = spec = self._document.validate(ExperimentSpec, data)
        self._bags = self._find_bags()
        self._names = Counter(file.name for file in (*spec.scenes, *self._bags))
        sizes = [len(spec.scenes), len(self._bags), len(spec.seeds), *map(len, spec.sweep.values())]
        self.count = math.prod(size or 1 for size in sizes)
        if self.count > MOST_RUNS:
            text = f"it makes more runs than the limit of {MOST_RUNS:,}. Split it, or sweep less"
            raise self._document.error(("sweep",) if spec.sweep else ("seeds",), text)
        if spec.budget:
            if spec.budget < 2 * self.count:
                text = (
                    f"it is shared by {self.count:,} searches, one for each scene, bag, seed and "
                )
                raise self._document.error(("budget",), f"{text}swept value. Give at least 2 each")
            self.count = spec.budget
        self.title = file.name
        self._axes = [[self._setting(("set", path), value)] for path, value in spec.set.items()]
        self._axes += [
            [self._setting(("sweep", path, number), value) for number, value in enumerate(values)]
            for path, values in spec.sweep.items()
        ]
        self._axes += [
            [self._setting(("search", path), low)] for path, (low, _) in spec.search.items()
        ]
        self._scenes = [Document.read(scene) for scene in spec.scenes]
        self.inputs = {file, *self._bags}  # every file that the runs read
        self.fingerprint = self._try_scenes()

    def jobs(self) -> Iterator[Job]:
        jobs = (job for scene in self._scenes for job in self._variants(scene))
        return (Job(self.name(number), *job) for number, job in enumerate(jobs, 1))

    def name(self, number: int) -> str:
        return f"{number:0{max(4, len(str(self.count)))}}"

    def command(self, result: Result, folder: Path = Path()) -> str:
        """The command that repeats a run of the batch in ``folder``."""
        spec, place = self.spec, folder / "runs" / result.run
        bags = [str(bag) for bag in self._bags if self._label(bag) == result.bag]
        words = ["mr-sim", "replay" if bags else "sim", str(place / "scene.yaml"), *bags]
        times = {"--start": spec.start, "--duration": spec.duration, "--take-over": spec.take_over}
        for flag, seconds in times.items():
            words += [flag, f"{seconds:.15g}"] if seconds else []
        return shlex.join([*words, "-o", str(place / "again"), *self._ros_arguments()])

    def console_command(self, result: Result) -> str:
        """The command that shows what ``command`` wrote. A replay's bag holds no scene."""
        place = Path("runs", result.run)
        scene = ["--scene", str(place / "scene.yaml")] if result.bag else []
        words = ["mr-sim", "console", str(place / "again"), *scene]
        return shlex.join([*words, *self._ros_arguments()])

    def _ros_arguments(self) -> list[str]:
        rules = [word for rule in self.spec.remap.items() for word in ("-r", ":=".join(rule))]
        return ["--ros-args", *rules] if rules else []

    def _variants(self, scene: Document) -> Iterator[tuple[Any, ...]]:
        spec, seeds = self.spec, self.spec.seeds or [_own_seed(scene)]
        bags: list[Path | None] = [*self._bags] or [None]
        for bag in bags:
            remap = tuple(spec.remap.items())
            clip = Clip(bag, spec.start, spec.duration, remap, spec.take_over) if bag else None
            labels = {"scene": self._label(scene.name), "bag": self._label(bag) if bag else ""}
            for settings, seed in itertools.product(itertools.product(*self._axes), seeds):
                yield scene, clip, spec.duration, seed, settings, spec.timeout, labels

    def _label(self, file: Path | str) -> str:
        """A file's name, or its path from the experiment where another has that name too."""
        name = Path(file).name
        return name if self._names[name] == 1 else os.path.relpath(file, self._document.folder)

    def _find_bags(self) -> list[Path]:
        found: dict[Path, None] = {}
        folder = self._document.folder
        for number, written in enumerate(self.spec.bags):
            pattern = os.path.expanduser(written)  # noqa: PTH111
            names = [pattern] if pattern and os.path.exists(folder / pattern) else []  # noqa: PTH110
            if not names and "\0" not in pattern:
                names = sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
            if not names:
                text = f"there is no bag '{written}' (looked for {folder / pattern})"
                raise self._document.error(("bags", number), text)
            found |= {(folder / name).resolve(): None for name in names}
        return list(found)

    def _setting(self, place: Place, value: Any) -> Setting:
        self._check(value, place)
        source = Source(self._document.name, self._document.folder)
        return Setting(str(place[1]), value, Origin(source, self._document.lines.get(place)))

    def _check(self, value: Any, place: Place) -> None:
        """Refuses a malformed distribution or ``on_path``, wherever it stands in a value."""
        if kind := draws.kind_of(value):
            draws.check(kind, value[kind], self._document, (*place, kind))
        if isinstance(value, float) and not math.isfinite(value):
            raise self._document.error(place, f"should be a finite number, not {value}")
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self._check(item, (*place, key))
        if is_on_path(value):
            if not self._bags:
                raise self._document.error(place, "'on_path' needs a path, so give 'bags'")
            if len(value) > 1:
                raise self._document.error(place, "put the other keys inside 'on_path'")
            middle = draws.drawn(value["on_path"], None, "")
            self._document.validate(OnPath, middle, (*place, "on_path"))

    def _try_scenes(self) -> str:
        """Resolves each scene's first run, so that a mistake in all stops the batch at once."""
        files = set(self._bags)
        for scene in self._scenes:
            job = Job("", *next(self._variants(scene)))
            first = resolve(job, trial=True)[0]
            if self.spec.search:
                self._try_search(job, first)
            files |= named_files(first) | files_in([self.spec.set, self.spec.sweep], scene.folder)
            self.inputs |= files | scene.files | first.files()
        unused = [] if self.spec.search else ["search", "budget"]
        unused += [] if self.spec.take_over else ["take_over"]
        described = [
            __version__,
            self.spec.model_dump(exclude={"timeout", "scenes", "bags", *unused}),
            [(scene.name, scene.data, scene.unexpanded and scene.unexpanded[0])
             for scene in self._scenes],
            self._bags,
            [signature(file) for file in sorted(files)],
        ]  # fmt: skip
        return hashlib.sha256(json.dumps(described, default=str).encode()).hexdigest()

    def _try_search(self, job: Job, low: Scene) -> None:
        if not low.spec.expect:
            text = f"{job.document.name} has no 'expect', so there is no failure to look for"
            raise self._document.error(("search",), text)
        highs = {path: high for path, (_, high) in self.spec.search.items()}
        settings = (each._replace(value=highs.get(each.path, each.value)) for each in job.settings)
        resolve(replace(job, settings=tuple(settings)), trial=True)


class _Experiment(Document):
    """Places errors as a scene's document does, and expands nothing."""

    def __post_init__(self) -> None:
        pass


def _own_seed(scene: Document) -> int:
    world = scene.data.get("world") if isinstance(scene.data, dict) else None
    return (world.get("seed") if isinstance(world, dict) else None) or 0
