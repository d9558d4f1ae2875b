"""Holds every command to the limits of speed and acceleration, and keeps the arm within bounds.

A command is scaled as a whole, so its direction is kept. One that leads towards a joint's end, a
wall of the workspace or an obstacle is allowed only if the arm could still stop short of it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pnpf_ros.arm.kinematics import Kinematics
from pnpf_ros.arm.settings import LimitSettings
from pnpf_ros.arm.ur import JOINT_RANGE, JOINTS, STILL
from pnpf_ros.core.arrays import Array, Vector
from pnpf_ros.core.obstacles import Obstacle

ARM_LAG = 0.12  # s: the slowest answer of an arm, sensing included, for which the bounds hold
MARGIN = 0.001  # m kept from a wall or an obstacle
JOINT_MARGIN = 0.02  # rad kept from a joint's end
HEADROOM = 0.8  # aims below a bound, so that the ramp seldom has to brake for it
SPEED_HEADROOM = 0.99  # of a speed limit, so that rounding never makes the ramp brake
HELD = 0.05  # the share of the wanted speed below which a bound counts as a barrier
TRANSPORT = 0.02  # s allowed for a command's way to the arm, on top of two ticks
LEAST_BEND = 0.1  # rad at the elbow, which gives up 1.5 mm of a UR10's reach
OBSTACLE, WORKSPACE, REACH = "an obstacle", "the workspace's edge", "the end of the arm's reach"


class Arm(NamedTuple):
    """The arm in one tick: joints (6,), the tool's pose (7,) and the Jacobian (6, 6) in `base`."""

    joints: Vector
    pose: Vector
    jacobian: Array


class _Bound(NamedTuple):
    """Something ahead of the tool along the unit `normal`, or else ahead of a joint."""

    name: str
    gap: float
    normal: Vector
    joint: int | None = None

    def approach(self, speeds: Vector, twist: Vector) -> float:
        n = self.normal
        if self.joint is not None:
            return float(n[0] * speeds[self.joint])
        return float(n[0] * twist[0] + n[1] * twist[1] + n[2] * twist[2])


class Limiter:
    """Turns wanted joint speeds into the next command.

    Attributes:
        command: The last command (6,), rad/s.
        twist: The tool's twist (6,) that it gives, in `base`.
        barrier: What all but stops the arm, or an empty string.
    """

    def __init__(self, kinematics: Kinematics, limits: LimitSettings, period: float) -> None:
        self._kinematics, self._limits = kinematics, limits
        self._top = [min(top, limits.max_joint_speed) for top in kinematics.ur.top_speeds]
        self._reaction = 2.0 * period + TRANSPORT
        longest = ARM_LAG + self._horizon(self._top) / HEADROOM
        self._near, self._near_end = longest * limits.max_tool_speed, longest * max(self._top)
        self.halt()

    def halt(self) -> None:
        """Drop to zero at once, for a fault."""
        self.command: Vector = STILL
        self.twist: Vector = STILL
        self.barrier = ""
        self._lagging: Vector = STILL  # the speeds that the slowest arm would have now

    def step(
        self,
        wanted: Vector,
        arm: Arm,
        obstacles: Sequence[Obstacle],
        dt: float,
        slide: bool = False,
        bent: bool = False,
    ) -> Vector:
        """The command (6,) for the next `dt` seconds.

        With `slide`, it may skirt an obstacle. With `bent`, the elbow is kept from stretching: a
        tool that is sent out of reach would swing it to and fro.
        """
        fade = min(1.0, dt / ARM_LAG)
        self._lagging = [
            v + fade * (c - v) for v, c in zip(self._lagging, self.command, strict=True)
        ]
        bounds = self._bounds(arm, obstacles, bent)
        twist = arm.jacobian.dot(wanted).tolist()
        scale = min(1.0, SPEED_HEADROOM * self._speed_room(wanted, twist))
        if slide and bounds and (slid := self._slide(wanted, twist, scale, arm, bounds)):
            wanted, twist = slid, arm.jacobian.dot(slid).tolist()
            scale = min(1.0, SPEED_HEADROOM * self._speed_room(wanted, twist))
        room, name = self._bound_room(wanted, twist, scale, bounds)
        self.barrier = name if room < HELD else ""
        scale *= min(1.0, HEADROOM * room)
        command = self._ramp([scale * v for v in wanted], dt)
        twist = arm.jacobian.dot(command).tolist()
        if self._room(command, twist, bounds) < 1.0:  # the ramp turns too slowly: brake in line
            twist = arm.jacobian.dot(self.command).tolist()
            keep = HEADROOM * min(1.0, self._room(self.command, twist, bounds))
            command = self._ramp([keep * v for v in self.command], dt)
            twist = arm.jacobian.dot(command).tolist()
        self.command, self.twist = command, twist
        return command

    def _ramp(self, target: Vector, dt: float) -> Vector:
        change = [t - c for t, c in zip(target, self.command, strict=True)]
        largest, allowed = max(map(abs, change)), self._limits.max_joint_acceleration * dt
        if largest <= allowed:
            return target
        return [c + d * allowed / largest for c, d in zip(self.command, change, strict=True)]

    def _horizon(self, speeds: Vector) -> float:
        """Seconds at these speeds that equal the way to a stop."""
        return float(
            self._reaction + 0.5 * max(map(abs, speeds)) / self._limits.max_joint_acceleration
        )

    def _room(self, speeds: Vector, twist: Vector, bounds: list[_Bound]) -> float:
        return min(self._speed_room(speeds, twist), self._bound_room(speeds, twist, 1.0, bounds)[0])

    def _speed_room(self, speeds: Vector, twist: Vector) -> float:
        """By what factor the speeds could grow within the speed limits."""
        return 1.0 / max(
            1e-9,
            math.hypot(*twist[:3]) / self._limits.max_tool_speed,
            math.hypot(*twist[3:]) / self._limits.max_tool_turn,
            *[abs(v) / top for v, top in zip(speeds, self._top, strict=True)],
        )

    def _bound_room(
        self, speeds: Vector, twist: Vector, scale: float, bounds: list[_Bound]
    ) -> tuple[float, str]:
        """By what factor `scale * speeds` could grow and still stop in time, and short of what."""
        room, name = math.inf, ""
        if bounds:
            horizon = scale * self._horizon([scale * v for v in speeds])
            for bound in bounds:
                way = horizon * bound.approach(speeds, twist)
                if way > 1e-12 and bound.gap / way < room:
                    room, name = bound.gap / way, bound.name
        return room, name

    def _slide(
        self, wanted: Vector, twist: Vector, scale: float, arm: Arm, bounds: list[_Bound]
    ) -> Vector | None:
        """`wanted` without what, at this scale, heads into an obstacle too fast; if any does."""
        horizon, linear = scale * self._horizon([scale * v for v in wanted]), twist[:3]
        for bound in bounds:
            if bound.name is OBSTACLE:
                excess = bound.approach(wanted, linear) - 0.5 * (bound.gap - MARGIN) / horizon
                if excess > 0.0:
                    linear = [v - excess * n for v, n in zip(linear, bound.normal, strict=True)]
        if linear == twist[:3]:
            return None
        change = [*(a - b for a, b in zip(linear, twist, strict=False)), 0.0, 0.0, 0.0]
        return list(
            map(float, wanted + self._kinematics.joint_speeds(arm.joints, arm.jacobian, change))
        )

    def _bounds(self, arm: Arm, obstacles: Sequence[Obstacle], bent: bool) -> list[_Bound]:
        """What is near enough to matter, with the gap that the lagging arm will leave."""
        near, found = self._near, []
        x, y, z = position = arm.pose[:3]
        for obstacle in obstacles:
            center = obstacle.center
            dx, dy, dz = center[0] - x, center[1] - y, center[2] - z if len(center) == 3 else 0.0
            distance = math.hypot(dx, dy, dz)
            gap = distance - obstacle.radius - MARGIN
            if gap < near and distance > 0.0:
                found.append(_Bound(OBSTACLE, gap, (dx / distance, dy / distance, dz / distance)))
        box = self._limits.workspace
        for axis, value in enumerate(position):
            for sign, gap in ((-1.0, value - box[axis]), (1.0, box[axis + 3] - value)):
                if gap - MARGIN < near:
                    normal = [sign if i == axis else 0.0 for i in range(3)]
                    found.append(_Bound(WORKSPACE, gap - MARGIN, normal))
        for joint, angle in enumerate(arm.joints):
            gap = JOINT_RANGE[joint] - JOINT_MARGIN - abs(angle)
            if gap < self._near_end:
                name = f"the limit of {JOINTS[joint]}"
                found.append(_Bound(name, gap, (math.copysign(1.0, angle),), joint))
        if bent and (gap := abs(arm.joints[2]) - LEAST_BEND) < self._near_end:
            found.append(_Bound(REACH, gap, (-math.copysign(1.0, arm.joints[2]),), 2))
        if not found:
            return found
        drift = arm.jacobian.dot(self._lagging).tolist()
        coasts = [max(0.0, ARM_LAG * bound.approach(self._lagging, drift)) for bound in found]
        return [
            _Bound(name, max(0.0, gap - coast), normal, joint)
            for (name, gap, normal, joint), coast in zip(found, coasts, strict=True)
        ]
