"""The launch arguments that choose which nodes run."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting


@dataclass(frozen=True)
class LaunchSettings(Settings):
    """What runs beside the arm's own nodes."""

    view: bool = setting(False, "Serve the live 3D page on 127.0.0.1.")
    rviz: bool = setting(False, "Start RViz, and publish markers for it.")


@dataclass(frozen=True)
class BagSettings(Settings):
    """Recording a launch, to replay it."""

    bag: str = setting("", "Record the inputs and commands to this new rosbag directory.")
