"""The trainer node's settings."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.core.train_settings import TrainSettings
from pnpf_ros.nodes.settings.recorder import DataSettings
from pnpf_ros.recordings.options import ReadSettings


@dataclass(frozen=True)
class TrainerSettings(Settings):
    """When the trainer works, and where the result goes."""

    output: str = setting("model.npz", "The model file to write. It replaces only another model.")
    wait: bool = setting(
        False, "Train on each call of /pnpf/trainer/start, rather than once, at launch."
    )


SETTINGS = (DataSettings, TrainerSettings, ReadSettings, TrainSettings)
