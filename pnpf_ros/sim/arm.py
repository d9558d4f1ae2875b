"""A UR arm under velocity control, with lag and sensor noise, that can be pushed and guided."""

import math

import numpy as np

from pnpf_ros.arm.kinematics import HOME, Kinematics, pose_error
from pnpf_ros.arm.ur import NORMAL, REDUCED
from pnpf_ros.core.arrays import Array, Vector

HAND_SPEED = 0.6  # m/s: how fast a person moves the tool
HAND_JOINT_SPEED = 1.5  # rad/s
HAND_LAG = 0.05  # s
BRAKING = 40.0  # rad/s^2, as in the driver's speedj


class SimulatedArm:
    """Holds its last command for ever, as the UR driver's velocity controller does.

    Attributes:
        joints: (6,) true angles in radians.
        velocities: (6,) true speeds in rad/s.
        speed_scaling: The share of each command that is carried out, from 0 to 1.
        safety_mode: UR's number. Commands move the arm only in the normal and reduced modes.
        program_running: Commands move the arm only while this is true.
        freedrive: While true, commands are ignored and `guide` moves the arm.
    """

    def __init__(
        self,
        kinematics: Kinematics,
        joints: Vector = HOME,
        lag: float = 0.03,
        noise: float = 2e-5,
        seed: int = 0,
    ) -> None:
        """`lag` is a time constant in seconds, and `noise` a standard deviation in radians."""
        self.kinematics = kinematics
        self.joints = np.array(joints, dtype=float)
        self.velocities: Array = np.zeros(6)
        self.speed_scaling = 1.0
        self.safety_mode = NORMAL
        self.program_running = True
        self.freedrive = False
        self._lag, self._noise, self._random = lag, noise, np.random.default_rng(seed)
        self._top_speeds = np.array(kinematics.ur.top_speeds)
        self._command = np.zeros(6)
        self._motor = np.zeros(6)
        self._push = np.zeros(6)
        self._hand: Vector | None = None

    @property
    def pose(self) -> Vector:
        """The true `T_base_tool` (7,)."""
        return self.kinematics.pose(self.joints.tolist())

    @property
    def driven(self) -> bool:
        """Whether the command that it holds is other than zero."""
        return bool(self._command.any())

    def command(self, speeds: Vector) -> None:
        """Set the joint speeds (6,) in rad/s. Anything but six finite numbers is dropped."""
        if len(speeds) == 6 and math.isfinite(sum(speeds)):
            self._command = np.clip(speeds, -self._top_speeds, self._top_speeds)

    def push(self, offset: Vector) -> None:
        """Shove the tool by (6,) metres and radians in `base`, at a hand's speed, in any mode."""
        self._push = self._push + offset

    def guide(self, target: Vector) -> None:
        """Pull the tool towards the pose `target` (7,) in `base`, while freedrive lasts."""
        self._hand = target

    def advance(self, dt: float) -> None:
        """Let `dt` seconds pass."""
        if dt <= 0.0:
            return
        obeys = self.program_running and self.safety_mode in (NORMAL, REDUCED)
        wanted = self._command * (self.speed_scaling if obeys and not self.freedrive else 0.0)
        change = (wanted - self._motor) * -math.expm1(-dt / max(self._lag, 1e-9))
        self._motor = self._motor + np.clip(change, -BRAKING * dt, BRAKING * dt)
        self.velocities = self._motor + self._by_hand(dt)
        self.joints = self.joints + self.velocities * dt

    def measure(self) -> tuple[list[float], list[float]]:
        """The joints' angles and speeds as the encoders report them."""
        noise = self._random.normal(0.0, self._noise, (2, 6))
        return (self.joints + noise[0]).tolist(), (self.velocities + noise[1]).tolist()

    def _by_hand(self, dt: float) -> Array | float:
        if not self.freedrive:
            self._hand = None
        if self._hand is None and not self._push.any():
            return 0.0
        pose, jacobian = self.kinematics.pose_and_jacobian(self.joints.tolist())
        twist = self._push / dt
        if self._hand is not None:
            twist = twist + np.array(pose_error(self._hand, pose)) / max(HAND_LAG, dt)
        speeds = self.kinematics.joint_speeds(self.joints.tolist(), jacobian, twist.tolist())
        excess = max(1.0, math.hypot(*twist[:3]) / HAND_SPEED, abs(speeds).max() / HAND_JOINT_SPEED)
        self._push = self._push * (1.0 - 1.0 / excess)
        return speeds / excess
