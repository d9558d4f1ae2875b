"""Which ROS domain a process joins, and how far it looks for other nodes."""

import contextlib
import os
import random
import socket
from collections.abc import Iterator
from typing import Any

from pnpf_ros.core.errors import PnpfError, require

DOMAINS = range(30, 100)


def connect() -> Any:
    """A `client.Client` for the command line, or the way to install ROS."""
    return require("pnpf_ros.ros.client", "standalone").Client()


def stay_local() -> None:
    """Keep this process and its children off the network, unless the user has chosen a range."""
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")


@contextlib.contextmanager
def private_domain() -> Iterator[int]:
    """Reserve a domain id on which no node runs, for the length of a `with` block."""
    for domain in random.sample(DOMAINS, len(DOMAINS)):
        first_port = 7400 + 250 * domain
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind(("127.0.0.1", first_port + 5))  # in the domain's range; DDS skips it
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(("127.0.0.1", first_port + 10))  # the domain's first node has this
            except OSError:
                continue
            yield domain
            return
    raise PnpfError(f"ROS domains {DOMAINS[0]} to {DOMAINS[-1]} are all in use")
