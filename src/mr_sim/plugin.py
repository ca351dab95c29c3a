"""All that a behaviour plugin needs. Register its class under the entry point group
``mr_sim.behaviours``; the entry point's name is its ``type`` in a scene."""

from mr_sim_core import messages
from mr_sim_core.behaviour import Behaviour
from mr_sim_core.control.client import WorldClient
from mr_sim_core.effector import Effector, Limits
from mr_sim_core.errors import InputError
from mr_sim_core.handle import WorldHandle
from mr_sim_core.hold import Hold, StopCommand
from mr_sim_core.interaction import Contact, Failed, Outcome
from mr_sim_core.parameters import Parameters, StreamParameters
from mr_sim_core.ports import UNCHANGED, Input, Output, Stimulus
from mr_sim_core.pose import Pose, Velocity
from mr_sim_core.scene.fields import File, Topic
from mr_sim_core.view import WorldView

__all__ = [
    "UNCHANGED",
    "Behaviour",
    "Contact",
    "Effector",
    "Failed",
    "File",
    "Hold",
    "Input",
    "InputError",
    "Limits",
    "Outcome",
    "Output",
    "Parameters",
    "Pose",
    "Stimulus",
    "StopCommand",
    "StreamParameters",
    "Topic",
    "Velocity",
    "WorldClient",
    "WorldHandle",
    "WorldView",
    "messages",
]
