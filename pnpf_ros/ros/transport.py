"""Gives Fast DDS our profile: no shared memory, and frequent announcements.

All who send to a process through shared memory take one lock. A process that is killed or frozen
while it holds that lock blocks the others, be they a controller's zeros or a stop. UDP has no lock.
"""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from pnpf_ros.core.assets import asset
from pnpf_ros.ros.domain import LOCALHOST_ONLY, OWN_DISCOVERY, PEERS, PROFILES, RANGE


@contextlib.contextmanager
def udp_only() -> Iterator[None]:
    """Wrap `rclpy.init` and the first node in this. A profile of the user's own stays in force."""
    env = os.environ
    env.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    if any(map(env.get, OWN_DISCOVERY)) or "fastrtps" not in get_rmw_implementation_identifier():
        yield
        return
    with contextlib.ExitStack() as stack:
        profile, changes = str(asset("config", "fastdds_network.xml")), dict.fromkeys(PROFILES)
        if (only := env.get(LOCALHOST_ONLY) == "1") or env.get(RANGE) == "LOCALHOST":
            # For these ROS would add shared memory, so a profile takes their place.
            profile = str(asset("config", "fastdds_localhost.xml"))
            changes |= {RANGE: "SYSTEM_DEFAULT", LOCALHOST_ONLY: None, PEERS: None}
            if env.get(PEERS) and not only:
                profile = stack.enter_context(_with_peers(profile, env[PEERS].split(";")))
        # Fast DDS 3 renamed both its library and this variable, and warns of the old name.
        changes[PROFILES["/libfastrtps" in Path("/proc/self/maps").read_text()]] = profile
        for name, value in changes.items():
            stack.callback(_set, name, env.get(name))
            _set(name, value)
        yield


def _set(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


@contextlib.contextmanager
def _with_peers(profile: str, peers: list[str]) -> Iterator[str]:
    """A copy of the loopback profile that also seeks nodes on these hosts."""
    text = re.sub("(?s)<interfaceWhiteList>.*</interfaceWhiteList>", "", Path(profile).read_text())
    seek = "".join(f"<locator><udpv4><address>{p}</address></udpv4></locator>" for p in peers if p)
    with tempfile.NamedTemporaryFile("w", suffix=".xml", dir="/dev/shm") as file:  # a disk can fill
        print(
            text.replace("<initialPeersList>", f"<initialPeersList>{seek}"), file=file, flush=True
        )
        yield file.name
