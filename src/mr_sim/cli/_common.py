"""Arguments that several commands share."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mr_sim_core.scene.tree import Scene


def add_scene(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", metavar="SCENE", help="the scene file")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="PATH=VALUE",
        help="change the scene for this run, as in barrel.pose.xyz=[2,0,0.5]",
    )


def scene_of(options: argparse.Namespace) -> "Scene":
    """A robot description that the scene takes from a topic comes from the bag, or else live."""
    from mr_sim import _descriptions
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_core.names import Names
    from mr_sim_core.scene.document import Document
    from mr_sim_core.scene.tree import Scene

    ros = RosArguments.parse(options.ros_args)
    names = Names(ros.namespace, ros.remaps)
    source: AbstractContextManager[None] = _descriptions.from_ros(names)
    if getattr(options, "bag", None):
        source = _descriptions.from_bag(options.bag, names)
    elif getattr(options, "stand_in", False) or "seed" in options:
        source = nullcontext()
    with source:
        return Scene(Document.read(Path(options.scene)).overridden(options.set))


def add_ros_arguments(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help=what)


def add_sample(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", nargs="?", metavar="BAG", help="by default, the live graph")
    parser.add_argument(
        "--duration", type=float, default=3.0, metavar="S", help="seconds to look at; by default 3"
    )


def add_server(parser: argparse.ArgumentParser, name: str, what: str) -> None:
    parser.add_argument(f"--{name}", nargs="?", const="", metavar="HOST:PORT", help=f"serve {what}")


def add_save_in(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--save-in", metavar="DIR", help="the one folder in which the console may save scenes"
    )


def save_folder(options: argparse.Namespace) -> Path | None:
    from mr_sim_core.errors import InputError

    if options.save_in is None:
        return None
    if getattr(options, "console", "") is None:
        raise InputError("--save-in goes with --console.")
    if not Path(options.save_in).is_dir():
        raise InputError(f"--save-in needs a folder that exists, and {options.save_in} is none.")
    return Path(options.save_in).resolve()


def add_output_bag(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument("-o", "--output", required=required, metavar="OUT", help="the bag to write")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    parser.add_argument("--humble", action="store_true", help="write a bag that Humble can read")
