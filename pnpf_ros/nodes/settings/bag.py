"""The bag node's settings."""

from pnpf_ros.nodes.settings.launch import BagSettings
from pnpf_ros.robot.settings import ArmSettings, SceneSettings

SETTINGS = (ArmSettings, SceneSettings, BagSettings)
