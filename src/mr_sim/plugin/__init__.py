"""All that a behaviour plugin needs. Name its class in a scene as ``file.py:Class``, or register it
under the entry point group ``mr_sim.behaviours``, whose entry's name is then its ``type``."""

from mr_sim.plugin import messages as messages
from mr_sim_core import api as _api
from mr_sim_core.api import *

__all__ = ["messages"]
__all__ += _api.__all__
