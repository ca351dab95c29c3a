"""All that a behaviour sees. ``mr_sim.plugin`` exports it, and the built-in ones use no more.

The modules beside this one that have an ``__all__`` are part of it too. They are apart because some
take long to import.
"""

from mr_sim_core.api.actions import ActionEvent, action_client, action_server
from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.api.capabilities import Checking, Drawing, Guarding, Locating, Stepping
from mr_sim_core.api.effector import Effector, Limits, find_effector
from mr_sim_core.api.handle import WorldHandle
from mr_sim_core.api.hold import Hold, StopCommand
from mr_sim_core.api.materials import Materials, Rays
from mr_sim_core.api.mount import Mount, default_frame, mount_ports
from mr_sim_core.api.ports import TF, UNCHANGED, Input, Output, Stimulus
from mr_sim_core.api.view import WorldView
from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError, choices
from mr_sim_core.frames.sources import PARENT
from mr_sim_core.frames.track import INVALID, REWIND, checked
from mr_sim_core.frames.tree import alike
from mr_sim_core.geometry.packed_mesh import pack_mesh, unpack_mesh
from mr_sim_core.geometry.pose import AT_REST, IDENTITY, Floats, Pose, Vector, Velocity
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.geometry.zones import contains
from mr_sim_core.interaction import FULL, Contact, Failed, Outcome
from mr_sim_core.rays.sight import Hits, Sight
from mr_sim_core.scene.entity import GROUND, Attached, Entity
from mr_sim_core.scene.fields import File, Topic
from mr_sim_core.scene.formats.urdf.model import Joint
from mr_sim_core.scene.parameters import Parameters, StreamParameters
from mr_sim_core.scene.schema import Geo, WorldSpec
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.physics.supports import boxes, heights, platforms

__all__ = [
    "AT_REST",
    "FULL",
    "GROUND",
    "IDENTITY",
    "INVALID",
    "PARENT",
    "REWIND",
    "TF",
    "UNCHANGED",
    "ActionEvent",
    "Attached",
    "Behaviour",
    "Checking",
    "Contact",
    "Drawing",
    "Effector",
    "Entity",
    "Failed",
    "File",
    "Floats",
    "Geo",
    "Guarding",
    "Hits",
    "Hold",
    "Input",
    "InputError",
    "Joint",
    "Limits",
    "Locating",
    "Materials",
    "Mesh",
    "Mount",
    "Outcome",
    "Output",
    "Parameters",
    "Pose",
    "Rays",
    "Scene",
    "Sight",
    "Solid",
    "Stepping",
    "Stimulus",
    "StopCommand",
    "StreamParameters",
    "Topic",
    "Vector",
    "Velocity",
    "WorldClient",
    "WorldHandle",
    "WorldSpec",
    "WorldView",
    "action_client",
    "action_server",
    "alike",
    "boxes",
    "checked",
    "choices",
    "contains",
    "default_frame",
    "find_effector",
    "heights",
    "mount_ports",
    "pack_mesh",
    "platforms",
    "unpack_mesh",
]
