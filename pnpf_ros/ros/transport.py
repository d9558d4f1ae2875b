"""Keeps a node off Fast DDS's shared memory.

All who send to a process through shared memory take one lock. A guard that is killed or frozen
while it holds that lock keeps the controller's zeros from the arm for a second. UDP has no lock.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from pnpf_ros.core.assets import asset

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_USERS_OWN = (*_PROFILES, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")


@contextlib.contextmanager
def udp_only() -> Iterator[None]:
    """Wrap `rclpy.init` in this. A profile of the user's own is left in force."""
    env = os.environ
    env.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    # With these, ROS adds shared memory whatever the above says, so a profile takes their place.
    local = {
        name: (value, instead)
        for name, value, instead in (
            (_RANGE, "LOCALHOST", "SYSTEM_DEFAULT"),
            ("ROS_LOCALHOST_ONLY", "1", "0"),
        )
        if env.get(name) == value
    }
    profile = asset("config", "fastdds_localhost.xml")
    ours = profile.is_file() and not any(map(env.get, _USERS_OWN))
    if not (local and ours and "fastrtps" in get_rmw_implementation_identifier()):
        yield
        return
    # Fast DDS 3 renamed both its library and this variable, and warns of the old name.
    before_3 = "/libfastrtps" in Path("/proc/self/maps").read_text()
    env[_PROFILES[before_3]] = str(profile)
    env.update({name: instead for name, (_, instead) in local.items()})
    try:
        yield
    finally:
        env.update({name: value for name, (value, _) in local.items()})
