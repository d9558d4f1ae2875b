"""The RTDE bridge's settings."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.robot.settings import ArmSettings


@dataclass(frozen=True)
class BridgeSettings(Settings):
    """How the robot's controller is reached."""

    robot_ip: str = setting("", "The robot's address. Needed with robot:=rtde.")


SETTINGS = (ArmSettings, BridgeSettings)
