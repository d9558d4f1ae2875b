"""`pnpf start`, `stop`, `reset-phase` and `go-to-start`: each calls the service of its name."""

import argparse
import os

from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros import topics
from pnpf_ros.ros.domain import RANGE, connect, simulation_is_here

DISCOVERY = 0.3  # s in which a second controller is found: three of its announcements


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """These verbs take none."""


def run(args: argparse.Namespace) -> int:
    stopping = args.verb == "stop"
    with connect(everywhere=stopping) as client:
        reply = client.call(f"{topics.NAMESPACE}/{args.verb.replace('-', '_')}")
        if stopping and simulation_is_here() and os.environ.get(RANGE) != "LOCALHOST":
            client.spin(DISCOVERY)  # the first to be found may not be the one that was meant
            client.call(topics.STOP)
    if not reply.success:
        raise PnpfError(f"refused: {reply.message}")
    print(reply.message)
    return 0
