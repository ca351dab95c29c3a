"""The kinds of value that a behaviour's ``Params`` are made of."""

from mr_sim_core.api.fields import *
from mr_sim_core.api.fields import __all__ as __all__
