"""A scene whose every distance and time is known, for the tests of experiments."""

from xml.etree import ElementTree


def corridor(*expect, **entities):
    """A cart of 0.4 m goes along x from 0 to 4 m at 1 m/s. The dock begins at x = 2.5."""
    route = {"type": "route", "points": [[0, 0, 0], [4, 0, 0]], "speed": 1}
    cart = {"class": "robot", "shape": {"box": [0.4, 0.4, 0.4]}, "behaviours": [route]}
    dock = {"zone": True, "shape": {"box": [1, 1, 1]}, "pose": {"xyz": [3, 0, 0]}}
    return {"version": 1, "entities": {"cart": cart, "dock": dock, **entities}, "expect": [*expect]}


def post(x, y=0, **keys):
    return {"shape": {"box": [0.2, 0.2, 1]}, "pose": {"xyz": [x, y, 0]}, **keys}


def junit_cases(file):
    """By name, whether a case is a failure, an error, or passed."""
    return {
        case.get("name"): next((tag for tag in ("failure", "error") if case.findall(tag)), "passed")
        for case in ElementTree.parse(file).iter("testcase")
    }
