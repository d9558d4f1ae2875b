"""A ROS domain that no other demo, benchmark or test on this machine is using."""

import contextlib
import random
import socket
from collections.abc import Iterator

from pnpf_ros.core.errors import PnpfError

DOMAINS = range(30, 100)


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
