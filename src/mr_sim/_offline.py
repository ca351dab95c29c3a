"""Replay and simulation, from Python. Only a client with a command needs ROS."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from mr_sim._descriptions import from_bag
from mr_sim._provenance import run_files, verdict_files
from mr_sim.clients.loading import ControllerError, load_controller
from mr_sim.processes.programs import programs
from mr_sim_bridge.bags import BagReader, BagWriter, Channel
from mr_sim_bridge.bags.staging import CLIENT_LOG, bag_folder
from mr_sim_bridge.codec import decode
from mr_sim_bridge.offline.bus import Client, Sent
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_bridge.offline.recorder import Recorder
from mr_sim_bridge.offline.replay import Replay
from mr_sim_bridge.offline.world_recorder import WorldRecorder
from mr_sim_bridge.summary import Summary
from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError, choices
from mr_sim_core.expect.judge import Judge
from mr_sim_core.messages import SECOND
from mr_sim_core.names import Names
from mr_sim_core.outputs import PathLike, check_outputs
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.tree import Scene, load_scene

SceneLike = PathLike | Mapping[str, Any] | Scene


class Record(NamedTuple):
    """A message with ROS's fields and numpy arrays, and its receive time in nanoseconds."""

    topic: str
    time: int
    message: Any


def replay(
    scene: SceneLike,
    bag: PathLike,
    output: PathLike,
    *,
    replace: bool = False,
    start: float = 0.0,
    duration: float | None = None,
    topics: Sequence[str] | None = None,
    remap: Mapping[str, str] | None = None,
    namespace: str = "",
    humble: bool = False,
    force: bool = False,
    progress: bool = False,
    rate: float | None = None,
    take_over: float | None = None,
) -> Summary:
    """Writes the ROS 2 bag ``output``: the messages of ``bag``, the scene's and its clients'.

    ``scene`` is a file, or the data that one would hold. ``start`` and ``duration`` are seconds.
    ``topics`` limits which recorded topics are copied; an empty list copies none. With
    ``replace``, outputs take their inputs' names and the originals move under /raw.
    ``bag`` may also be a video, a folder of pictures or a photograph, at ``rate`` a second.
    From ``take_over`` seconds of the bag on, the clients drive a twin of the robot.
    """
    names = _names(namespace, remap)
    with from_bag(bag, names):
        loaded = _for_replay(scene, take_over)
    check_outputs([bag_folder(output)], [bag, *loaded.files()], force=force)
    with BagReader(bag, rate) as reader, programs(loaded, names) as started:
        copied = _select(reader.channels, topics)
        run = _replay(loaded, reader, names, start, duration, Judge(loaded), started, take_over)
        with BagWriter(output, force=force, humble=humble) as writer:
            wiring, superseded = run.host.runtime.wiring, run.superseded
            recorder = Recorder(writer, wiring, copied, replace=replace, superseded=superseded)
            run.on_output = recorder.output
            run_through(run.run(copied, recorder.original), run.first, run.last, progress)
            summary = run.summary()
            _attach_results(summary, writer)
            return summary


def augment(
    scene: SceneLike,
    bag: PathLike,
    *,
    start: float = 0.0,
    duration: float | None = None,
    remap: Mapping[str, str] | None = None,
    namespace: str = "",
    take_over: float | None = None,
) -> Iterator[Record]:
    """The outputs that ``replay`` would write, one at a time, without writing a bag."""
    names = _names(namespace, remap)
    with from_bag(bag, names):
        loaded = _for_replay(scene, take_over)
    with BagReader(bag) as reader, programs(loaded, names) as started:
        run = _replay(loaded, reader, names, start, duration, None, started, take_over)
        made: list[Sent] = []
        run.on_output = made.append
        for _ in run.run([], lambda *original: None):
            yield from (Record(sent.topic, sent.time, sent.copy()) for sent in made)
            made.clear()
        if run.clients.failure:
            raise run.clients.failure


def simulate(
    scene: SceneLike,
    duration: float,
    output: PathLike | None = None,
    *,
    seed: int | None = None,
    on_message: Callable[[Record], None] | None = None,
    snapshot: PathLike | None = None,
    humble: bool = False,
    force: bool = False,
    progress: bool = False,
    _watch: Callable[[Lockstep], AbstractContextManager[Any]] | None = None,
) -> Summary:
    """Runs a scene in lockstep with its stand-in and clients, for ``duration`` seconds.

    Every message goes into the bag ``output`` and to ``on_message``, where those are given. The
    bag is a recorded run: it also holds poses, interactions, the scene and the seed.
    ``snapshot`` is a file for the state at the end: a scene from which a later run goes on.
    """
    loaded, recorder = load_scene(scene), None
    check_outputs([bag_folder(output), snapshot], loaded.files(), force=force)
    loaded = loaded.with_seed(seed)

    def sink(sent: Sent) -> None:
        if recorder:
            recorder.output(sent)
        if on_message:
            on_message(Record(sent.topic, sent.time, sent.copy()))

    with ExitStack() as stack:
        run = _lockstep(loaded, sink, bool(output or on_message), stack)
        watched = stack.enter_context(ExitStack())
        source = _watch and watched.enter_context(_watch(run))
        times, world_recorder, writer = (source.slices if source else run.run)(duration), None, None
        if output is not None:
            writer = stack.enter_context(BagWriter(output, force=force, humble=humble))
            for name, text in run_files(loaded, Names(), "sim").items():
                writer.attach(name, text)
            recorder, world_recorder = Recorder(writer), WorldRecorder(writer, run)
            times = world_recorder.follow(times)
        with watched:
            run_through(
                source.paced(times) if source else times,
                run.now,
                run.now + duration * SECOND,
                progress,
            )
        saved = None if snapshot is None or run.clients.failure else run.execute("snapshot")
        summary = run.finish()
        if world_recorder:
            world_recorder.write(run.now)
        if writer:
            _attach_results(summary, writer)
    if snapshot is not None and saved:
        yaml_text.save(Path(snapshot), saved, force=force)
    return summary


class Simulation(WorldClient):
    """A scene in lockstep that a script runs, reads and edits by turns.

    ``close``, or the end of a ``with`` block, ends the scene's programs.
    """

    def __init__(
        self,
        scene: SceneLike,
        *,
        seed: int | None = None,
        on_message: Callable[[Record], None] | None = None,
    ) -> None:
        def sink(sent: Sent) -> None:
            if on_message:
                on_message(Record(sent.topic, sent.time, sent.copy()))

        loaded = load_scene(scene).with_seed(seed)
        with ExitStack() as stack:
            self._run = _lockstep(loaded, sink, bool(on_message), stack)
            super().__init__(self._run.execute, stack.pop_all().close)

    def run(self, seconds: float) -> None:
        """Raises InputError if a program crashes, hangs or keeps silent."""
        run_through(self._run.run(seconds), 0, 0, progress=False)
        if self._run.clients.failure:
            raise self._run.clients.failure

    def summary(self) -> Summary:
        return self._run.finish()


def controllers(scene: Scene) -> dict[str, Any]:
    """A new instance of each of the scene's controller classes."""
    made = {}
    for name, client in scene.spec.clients.items():
        if client.controller is None:
            continue
        try:
            made[name] = load_controller(client.controller, client.params, scene.document.folder)
        except ControllerError as error:
            raise scene.document.error(("clients", name), str(error)) from error
    return made


def read_topic(bag: PathLike, topic: str) -> list[Any]:
    with BagReader(bag) as reader:
        records = reader.messages(_select(reader.channels, [topic]))
        return [decode(bytes(raw), channel.msgtype) for channel, _, raw in records]


def _lockstep(
    scene: Scene, sink: Callable[[Sent], None], heard: bool, stack: ExitStack
) -> Lockstep:
    """``stack`` ends its programs."""
    judge, made = Judge(scene), controllers(scene)
    started = stack.enter_context(programs(scene, Names()))
    return Lockstep(scene, made, sink, lambda topic: heard, judge, started)


def _for_replay(scene: SceneLike, take_over: float | None) -> Scene:
    if take_over is None:
        return load_scene(scene)
    from mr_sim.twin.take_over import with_surroundings

    return with_surroundings(load_scene(scene))


def _replay(
    scene: Scene,
    reader: BagReader,
    names: Names,
    start: float,
    duration: float | None,
    judge: Judge | None,
    started: Client | None,
    take_over: float | None,
) -> Replay:
    made = controllers(scene)
    if take_over is not None:
        from mr_sim.twin.take_over import TakeOver

        given = scene, reader, names, start, duration, judge, take_over
        return TakeOver(*given, controllers=made, programs=started)
    return Replay(scene, reader, names, start, duration, judge, controllers=made, programs=started)


def _attach_results(summary: Summary, writer: BagWriter) -> None:
    for name, text in verdict_files(summary.expectations).items():
        writer.attach(name, text)
    if summary.clients:
        writer.attach(CLIENT_LOG, summary.clients.output)


def _names(namespace: str, remap: Mapping[str, str] | None) -> Names:
    return Names(namespace, tuple(f"{old}:={new}" for old, new in (remap or {}).items()))


def _select(channels: list[Channel], topics: Sequence[str] | None) -> list[Channel]:
    if topics is None:
        return channels
    known, wanted = {c.topic for c in channels}, {"/" + topic.lstrip("/") for topic in topics}
    for topic in sorted(wanted - known):
        raise InputError(f"The bag has no topic {topic}. {choices(topic, known)}")
    return [channel for channel in channels if channel.topic in wanted]


def run_through(times: Iterator[int], first: int, last: float, progress: bool) -> None:
    """Runs to the end, with a progress bar if that is wanted and there is a terminal."""
    if not progress:
        for _ in times:
            pass
        return
    layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} s [{elapsed}<{remaining}]"
    with tqdm(total=(last - first) / SECOND, bar_format=layout, disable=None, leave=False) as bar:
        for time in times:
            if not bar.disable:
                bar.update((min(time, last) - first) / SECOND - bar.n)
