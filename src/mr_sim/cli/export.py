"""Write a run's pictures with their labels, or a film of it."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="RUN", help="a recorded run, or any bag")
    parser.add_argument("--coco", type=Path, metavar="DIR", help="pictures, boxes and masks")
    parser.add_argument("--video", type=Path, metavar="FILE", help="an .mp4, .webm, .avi or .gif")
    parser.add_argument("--topic", help="the pictures; by default the only augmented camera's")
    parser.add_argument("--truth", metavar="TOPIC", help="that camera's `truth`, if there are more")
    parser.add_argument("--ids", metavar="TOPIC", help="that camera's `ids`, if there are more")
    parser.add_argument("--above", action="store_true", help="film from above, not from a camera")
    parser.add_argument("--force", action="store_true", help="replace earlier results")


def run(options: argparse.Namespace) -> int:
    from mr_sim.export import export

    given = options.bag, options.coco, options.video, options.topic, options.truth, options.ids
    for line in export(*given, above=options.above, force=options.force):
        print(line)
    return 0
