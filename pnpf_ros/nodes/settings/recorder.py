"""The recorder node's settings."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.robot.settings import ArmSettings, SceneSettings


@dataclass(frozen=True)
class DataSettings(Settings):
    """Where the demonstrations are."""

    data: str = setting(
        "demonstrations", "The folder to record to; the folder, bag or file to train from."
    )


@dataclass(frozen=True)
class GuideSettings(Settings):
    """How the arm is guided."""

    freedrive: bool = setting(
        True, "Keep the arm in hand-guiding mode. With false, only listen to it."
    )


SETTINGS = (ArmSettings, SceneSettings, DataSettings, GuideSettings)
