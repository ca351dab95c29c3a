"""Scenes with a driven robot or a bare sensor, and ways to run them. Times are seconds."""

import numpy as np

from mr_sim_bridge.codec import build
from support.rig import Rig

HULL = {"box": [0.4, 0.4, 0.2], "pose": {"xyz": [0, 0, 0.1]}}


def scene(world=None, **entities):
    return {"version": 1, "world": world or {}, "entities": entities}


def doing(*behaviours, at=None, rpy=(0, 0, 0), **keys):
    """An entity with behaviours."""
    pose = {} if at is None else {"pose": {"xyz": list(at), "rpy": list(rpy)}}
    return {"behaviours": list(behaviours)} | pose | keys


def vehicle(*sensors, at=(0, 0, 0), yaw=0.0, children=None, **keys):
    """Its commands last until the next, unless ``timeout`` is given."""
    drive = {"type": "drive", "input": "cmd_vel", "output": "odom", "timeout": 0} | keys
    return doing(drive, *sensors, at=at, rpy=(0, 0, yaw), shape=HULL, children=children or {})


def block(at, size, **keys):
    return {"shape": {"box": list(size)}, "pose": {"xyz": list(at)}} | keys


def zone(at, size, *behaviours):
    return block(at, size, zone=True, behaviours=list(behaviours))


def command(x=0.0, y=0.0, z=0.0, turn=0.0):
    values = {"linear": {"x": x, "y": y, "z": z}, "angular": {"z": turn}}
    return build("geometry_msgs/msg/Twist", values)


def drive(rig, seconds, **speeds):
    """Sends one command and lets time pass. Returns the robot's true pose."""
    rig.send("/cmd_vel", command(**speeds))
    rig.run_to(rig.now + seconds)
    return rig.pose("robot")


def run(given, seconds):
    rig = Rig(given)
    rig.run_to(rig.now + seconds)
    return rig


def vectors(messages, field):
    return np.array([[getattr(getattr(m, field), axis) for axis in "xyz"] for m in messages])


def earth_centred(latitude, longitude, altitude):
    """WGS 84, by the textbook formula."""
    radius, flattening = 6378137.0, 1 / 298.257223563
    squared, phi, lam = flattening * (2 - flattening), np.radians(latitude), np.radians(longitude)
    normal = radius / np.sqrt(1 - squared * np.sin(phi) ** 2)
    level = (normal + altitude) * np.cos(phi)
    height = (normal * (1 - squared) + altitude) * np.sin(phi)
    return np.array([level * np.cos(lam), level * np.sin(lam), height])


def east_north_up(fixes, geo):
    """The (N, 3) places of fixes about a scene's origin, without the geodesy library."""
    origin = earth_centred(geo["latitude"], geo["longitude"], geo.get("altitude", 0))
    phi, lam = np.radians([geo["latitude"], geo["longitude"]])
    east = np.array([-np.sin(lam), np.cos(lam), 0])
    up = np.array([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)])
    places = [earth_centred(fix.latitude, fix.longitude, fix.altitude) - origin for fix in fixes]
    return np.array(places) @ np.array([east, np.cross(up, east), up]).T
