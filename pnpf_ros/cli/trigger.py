"""`pnpf start`, `stop`, `reset-phase` and `go-to-start`: each calls the service of its name."""

import argparse

from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros import topics
from pnpf_ros.ros.domain import connect


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """These verbs take none."""


def run(args: argparse.Namespace) -> int:
    with connect() as client:
        reply = client.call(f"{topics.NAMESPACE}/{args.verb.replace('-', '_')}")
    if not reply.success:
        raise PnpfError(f"refused: {reply.message}")
    print(reply.message)
    return 0
