"""The camera node's settings."""

from pnpf_ros.robot.settings import ArmSettings

SETTINGS = (ArmSettings,)
