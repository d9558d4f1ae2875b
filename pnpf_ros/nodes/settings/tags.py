"""The tags node's settings, and the detector that runs beside it on hardware."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pnpf_ros.core.assets import asset
from pnpf_ros.core.errors import SettingError
from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.nodes.graph import Process
from pnpf_ros.robot.settings import ArmSettings


@dataclass(frozen=True)
class TagSettings(Settings):
    """What the tags mean."""

    tag_config: str = setting("", "The file that maps tags to the scene; empty: config/tags.yaml.")

    @property
    def path(self) -> Path:
        """The file to read."""
        return Path(self.tag_config or asset("config", "tags.yaml"))


@dataclass(frozen=True)
class DetectorSettings(Settings):
    """How apriltag_ros is started."""

    detector: bool = setting(True, "With tags:=true on hardware, start apriltag_ros as well.")
    detector_config: str = setting("", "Its parameter file; empty: config/apriltag_ros.yaml.")
    image_topic: str = setting("/camera/image_rect", "Rectified images, beside their camera_info.")


SETTINGS = (ArmSettings, TagSettings, DetectorSettings)


def detector(values: Mapping[str, Any]) -> Process:
    """apriltag_ros, given a launch's arguments."""
    config = Path(values["detector_config"] or asset("config", "apriltag_ros.yaml")).expanduser()
    if not config.is_file():
        raise SettingError(f"detector_config: there is no file {config}")
    images = values["image_topic"]
    info = "".join(images.rpartition("/")[:2]) + "camera_info"
    remaps = ("-r", f"image_rect:={images}", "-r", f"camera_info:={info}")
    return Process(
        "apriltag_ros", "apriltag_node", ("--ros-args", "--params-file", str(config), *remaps)
    )
