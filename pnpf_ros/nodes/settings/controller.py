"""The controller's settings."""

from pnpf_ros.nodes.settings.launch import BagSettings
from pnpf_ros.robot.settings import (
    ArmSettings,
    LimitSettings,
    RunSettings,
    SceneSettings,
    TaskSettings,
)

SETTINGS = (ArmSettings, TaskSettings, RunSettings, LimitSettings, SceneSettings, BagSettings)
