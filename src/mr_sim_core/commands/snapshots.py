"""A snapshot's format, and how behaviours and the world are given their state from one."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.frames.track import checked
from mr_sim_core.geometry.packed_mesh import unpack_mesh
from mr_sim_core.geometry.pose import Pose, Velocity
from mr_sim_core.plain_data import decode, encode
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.fields import Section
from mr_sim_core.scene.tree import Scene

_Word = Annotated[str, Field(pattern=r"^0x[0-9a-f]{1,32}$")]
_Name = Annotated[str, Field(pattern=r"^\S+$")]
_Time = Annotated[int, Field(ge=-1, lt=2**62)]


def _readable(data: dict[str, Any]) -> dict[str, Any]:
    try:
        decode(data)
    except (TypeError, LookupError) as error:
        raise ValueError(f"a tagged value is damaged: {error!r}") from None
    return data


def _a_mesh(text: str) -> str:
    unpack_mesh(text)
    return text


_Encoded = Annotated[dict[str, Any], AfterValidator(_readable)]


class Memory(Section):
    """Of one part of a behaviour."""

    state: _Encoded = {}
    rng: tuple[_Word, _Word, _Word, _Word] | None = None
    due: _Time | None = Field(None, description="When its next tick is, on the snapshot's clock.")


class Snapshot(Section):
    """Times are nanoseconds."""

    clock: _Time = 0
    world_clock: _Time = 0
    elapsed: _Time = Field(-1, description="Scenario time, or -1 before it starts.")
    seed: int = Field(0, description="With another `world.seed`, the generators start afresh.")
    motions: dict[str, Annotated[list[float], Field(min_length=13, max_length=13)]] = Field(
        {}, description="Exact poses, then linear and angular velocities. An edited `pose` wins."
    )
    step_parts: dict[str, Memory] = {}
    message_parts: dict[str, Memory] = {}
    shared: _Encoded = {}
    surroundings: dict[str, dict[_Name, Annotated[str, AfterValidator(_a_mesh)]]] = Field(
        {}, description="The pieces that each behaviour had built, packed."
    )
    fired: list[int] = Field([], description="The triggers that have fired.")
    due: list[tuple[float, int]] = Field([], description="Those that wait out their delay.")
    inside: list[str] = Field([], description="Who is in which zone.")
    lockstep: dict[str, Any] | None = Field(None, description="The stand-in's and clients' state.")


def bare(data: dict[str, Any]) -> dict[str, Any]:
    """A scene's data without ``snapshot`` and ``values``, which the scenario keeps apart."""
    return {key: value for key, value in data.items() if key not in ("snapshot", "values")}


def validate(scene: Scene) -> Snapshot | None:
    given = scene.document.data.get("snapshot")
    return None if given is None else scene.document.validate(Snapshot, given, ("snapshot",))


def message_memories(runtime: Runtime) -> dict[str, Any]:
    return {
        key: memory_of(s.behaviour) | {"due": s.due} for key, s in runtime.message_parts.items()
    }


def resume_world(runtime: Runtime, saved: Snapshot) -> None:
    """Gives a new world the state in its scene's snapshot."""
    scene, world = runtime.scene, runtime.world
    assert world
    shift = runtime.now - saved.clock
    for key, memory in saved.step_parts.items():
        if key in world.step_parts:
            _recall(world.step_parts[key].behaviour, memory, saved.seed == scene.world.seed)
    for path, numbers in saved.motions.items():
        if path in scene and not scene[path].followed and (pose := checked(Pose(*numbers[:7]))):
            entity, velocity = scene[path], Velocity(tuple(numbers[7:10]), tuple(numbers[10:]))  # type: ignore[arg-type]
            written = Pose(*world.mirror.kinematics.rest.poses[entity.index].tolist())
            written = written if entity.dynamic else entity.pose
            edited = not entity.link and not same_pose(pose, written)
            world.move(entity, written if edited else pose, velocity)
    world.shared = decode(saved.shared)
    world.elapsed, world.time = saved.elapsed, saved.world_clock + shift
    resume_message_parts(runtime, scene)


def resume_message_parts(runtime: Runtime, scene: Scene, only: str | None = None) -> None:
    """Gives this process's behaviours, or one entity's, their memory from the scene's snapshot."""
    saved = validate(scene)
    if saved and saved.surroundings and only is None:
        known = runtime.wiring.by_owner
        kept = {key: pieces for key, pieces in saved.surroundings.items() if key in known}
        runtime.mirror.surroundings.replace(kept)
    for key, memory in saved.message_parts.items() if saved else ():
        part = runtime.message_parts.get(key)
        if saved and part and only in (None, part.attached.entity.path):
            _recall(part.behaviour, memory, saved.seed == scene.world.seed)
            if memory.due is not None and not runtime.host.live:
                part.due = memory.due + runtime.now - saved.clock


def memory_of(behaviour: Behaviour) -> dict[str, Any]:
    about = behaviour.rng.bit_generator.state
    words = (about["state"]["state"], about["state"]["inc"], about["has_uint32"], about["uinteger"])
    return {"state": encode(behaviour.state), "rng": [hex(word) for word in words]}


def _recall(behaviour: Behaviour, memory: Memory, same_seed: bool) -> None:
    behaviour.state.update(decode(memory.state))
    if memory.rng and same_seed:
        state, step, has, spare = (int(word, 16) for word in memory.rng)
        behaviour.rng.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": state, "inc": step},
            "has_uint32": has & 1,
            "uinteger": spare & 0xFFFFFFFF,
        }


def same_pose(one: Pose, other: Pose) -> bool:
    return math.dist(one.xyz, other.xyz) < 1e-9 and abs(np.dot(one[3:], other[3:])) > 1 - 1e-13
