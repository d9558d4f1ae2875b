"""Every node: the module that runs it, and the settings that are its parameters."""

from typing import NamedTuple

from pnpf_ros.arm.settings import ArmSettings, LimitSettings
from pnpf_ros.core.settings import Settings
from pnpf_ros.recordings.options import ReadSettings
from pnpf_ros.ros import settings as own
from pnpf_ros.runtime.settings import RunSettings, SceneSettings, TaskSettings
from pnpf_ros.skill.train_settings import TrainSettings


class NodeKind(NamedTuple):
    """`group` is the folder of `pnpf_ros.ros` that holds the module of the node's name."""

    group: str
    settings: tuple[type[Settings], ...]


_SIMULATOR = NodeKind("sim", (ArmSettings, TaskSettings, SceneSettings, own.SimulatorSettings))
NODES = {
    "controller": NodeKind(
        "control",
        (ArmSettings, TaskSettings, RunSettings, LimitSettings, SceneSettings, own.BagSettings),
    ),
    "guard": NodeKind("control", (ArmSettings,)),
    "bag": NodeKind("control", (ArmSettings, SceneSettings, own.BagSettings)),
    "rtde_bridge": NodeKind("backends", (ArmSettings, own.BridgeSettings)),
    "ur_driver_bridge": NodeKind("backends", (ArmSettings,)),
    "tags": NodeKind("perception", (ArmSettings, own.TagSettings, own.DetectorSettings)),
    "viewer": NodeKind(
        "viewing", (ArmSettings, SceneSettings, own.LaunchSettings, own.ViewSettings)
    ),
    "recorder": NodeKind(
        "teaching", (ArmSettings, SceneSettings, own.DataSettings, own.GuideSettings)
    ),
    "trainer": NodeKind(
        "teaching", (own.DataSettings, own.TrainerSettings, ReadSettings, TrainSettings)
    ),
    "simulator": _SIMULATOR,
    "camera": NodeKind("sim", (ArmSettings, own.TagSettings, own.CameraSettings)),
    # The simulator dressed as a real back end, for tests and benchmarks. No launch starts these.
    "ur_controller": _SIMULATOR,
    "ur_driver": _SIMULATOR,
}
