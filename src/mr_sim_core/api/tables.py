"""Reads trajectories from CSV, GPX and the other files that ``compare`` reads."""

from mr_sim_core.tables.cells import id_text
from mr_sim_core.tables.files import read_trajectories
from mr_sim_core.tables.trajectory import Playback, Trajectory, label, norms, tidied

__all__ = ["Playback", "Trajectory", "id_text", "label", "norms", "read_trajectories", "tidied"]
