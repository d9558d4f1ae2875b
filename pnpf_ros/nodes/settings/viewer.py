"""The viewer node's settings."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.nodes.settings.launch import LaunchSettings
from pnpf_ros.robot.settings import ArmSettings, SceneSettings


@dataclass(frozen=True)
class ViewSettings(Settings):
    """The live page."""

    view_port: int = setting(
        8080, "The page's port, or the next free one; 0 is any.", low=0, high=64000
    )


SETTINGS = (ArmSettings, SceneSettings, LaunchSettings, ViewSettings)
