"""How the AprilTag detector is started beside the tags node."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pnpf_ros.core.assets import asset
from pnpf_ros.core.errors import SettingError


def detector_arguments(values: Mapping[str, Any]) -> tuple[str, ...]:
    """The command line of apriltag_ros, given a launch's arguments."""
    config = Path(values["detector_config"] or asset("config", "apriltag_ros.yaml")).expanduser()
    if not config.is_file():
        raise SettingError(f"detector_config: there is no file {config}")
    images = values["image_topic"]
    info = "".join(images.rpartition("/")[:2]) + "camera_info"
    remaps = ("-r", f"image_rect:={images}", "-r", f"camera_info:={info}")
    return ("--ros-args", "--params-file", str(config), *remaps)
