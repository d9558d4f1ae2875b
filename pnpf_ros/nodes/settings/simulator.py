"""The simulator's settings."""

from dataclasses import dataclass

from pnpf_ros.core.settings import Settings, setting
from pnpf_ros.robot.settings import ArmSettings, SceneSettings, TaskSettings


@dataclass(frozen=True)
class SimulatorSettings(Settings):
    """The simulated arm and its scene."""

    sim_rate: float = setting(125.0, "Joint states a second.", unit="Hz", low=50.0, high=1000.0)
    sim_lag: float = setting(0.03, "The arm's time constant.", unit="s", low=0.0, high=0.1)
    sim_noise: float = setting(2e-5, "Encoder noise, one sigma.", unit="rad", low=0.0, high=1e-3)
    sim_seed: int = setting(0, "Seed of the simulated noise.", low=0, high=2**31 - 1)
    cubes: int = setting(0, "The layout of the three cubes on the board; 0 is none.", low=0, high=2)
    start_offset: tuple[float, ...] = setting(
        (0.0,) * 3, "Where the tool begins, from the task's start.", unit="m", low=-1.0, high=1.0
    )


SETTINGS = (ArmSettings, TaskSettings, SceneSettings, SimulatorSettings)
