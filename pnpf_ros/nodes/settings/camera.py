"""The simulated camera's settings."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.nodes.settings.tags import TagSettings
from pnpf_ros.robot.settings import ArmSettings


@dataclass(frozen=True)
class CameraSettings(Settings):
    """How badly the simulated camera sees."""

    camera_noise: float = setting(0.001, "Noise on a tag, one sigma.", unit="m", low=0.0, high=0.02)
    camera_flips: float = setting(0.02, "The share of sightings that flip.", low=0.0, high=0.3)
    camera_seed: int = setting(0, "Seed of the camera's noise.", low=0, high=2**31 - 1)


SETTINGS = (ArmSettings, TagSettings, CameraSettings)
