"""The RTDE bridge's settings."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.robot.settings import ArmSettings


@dataclass(frozen=True)
class BridgeSettings(Settings):
    """How the robot's controller is reached."""

    robot_ip: str = setting("", "The robot's address. Needed with robot:=rtde.")
    rtde_rate: float = setting(
        125.0, "Exchanges with the robot a second; a CB3 does 125.", unit="Hz", low=50.0, high=500.0
    )


SETTINGS = (ArmSettings, BridgeSettings)
