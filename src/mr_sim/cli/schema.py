"""Print the scene file's JSON Schema for editors, with the installed plugins."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--markdown", action="store_true", help="print the reference manual instead"
    )


def run(options: argparse.Namespace) -> int:
    from mr_sim.reference import json_schema, manual

    print(manual.text() if options.markdown else json_schema.text(), end="")
    return 0
