"""`pnpf node`: becomes one node. It is `ros2 run` for the installs that have no `ros2`."""

import argparse
import os

from pnpf_ros.core.errors import require
from pnpf_ros.ros.launch.graph import LAUNCHES, PACKAGE, Process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=sorted(set().union(*LAUNCHES.values())))
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="--ros-args -p name:=value ...")


def run(args: argparse.Namespace) -> int:
    require("rclpy", "standalone")
    process = Process(PACKAGE, args.name, tuple(args.arguments))
    command = process.command()
    # No parent stays in between, so every signal reaches the node itself.
    os.execve(command[0], command, {**os.environ, **process.environment})
