"""`pnpf load`: sets the controller's parameter `model`."""

import argparse
from pathlib import Path

from pnpf_ros.ros.domain import connect


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file on the controller's machine")


def run(args: argparse.Namespace) -> int:
    path = args.model.expanduser().absolute()
    with connect() as client:
        client.set_parameter("model", str(path))
    print(f"loaded {path}")
    return 0
