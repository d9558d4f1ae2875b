"""Ties a model to a UR arm: its frame, its joints, and its states as poses of the tool."""

import math
from collections.abc import Sequence

import numpy as np

from pnpf_ros.arm.kinematics import Kinematics, pose_distance, pose_error
from pnpf_ros.arm.limits import OBSTACLE, Arm
from pnpf_ros.arm.ur import JOINTS, STILL, base_frames
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.obstacles import Column, Obstacle, Sphere
from pnpf_ros.core.rotations import IDENTITY_POSE, compose, invert, rotate
from pnpf_ros.policy.policy import Policy
from pnpf_ros.skill.model import Model

HOLD_GAIN = 3.0  # 1/s, on what a task of positions leaves open
NEAR_SINGULARITY = 0.1  # of `Kinematics.freedom`: below it, the twist may not be reached
STALLED = 0.1  # the share of the wanted twist below which the arm counts as held back


class Task:
    """A model as this arm sees it. Wherever `frame` is passed, it is `T_base_task` (7,).

    A euclidean model of two or three dimensions is the tool's position in metres; the tool keeps
    its orientation, and in two dimensions stays in the task frame's xy plane.

    Attributes:
        fixed_frame: The task frame where the model itself says what it is, and else None.
    """

    def __init__(self, model: Model, kinematics: Kinematics) -> None:
        self.model, self.kinematics = model, kinematics
        self.in_joints = model.space == "joint"
        self._size = len(model.start)
        self.fixed_frame: Vector | None = base_frames(kinematics.arm.tf_prefix).get(model.frame)
        if self.in_joints:
            self.fixed_frame = IDENTITY_POSE
            self._joint_of = _match(model.joint_names, self._size)
            self._column_of = np.argsort(self._joint_of).tolist()
        elif model.space == "euclidean" and self._size not in (2, 3):
            raise PnpfError(
                f"a euclidean model moves the tool only with 2 or 3 dimensions, not {self._size}"
            )

    def joints(self, state: Vector) -> Vector:
        """The joints (6,) in command order, of a joint model's state or velocity."""
        return [state[column] for column in self._column_of]

    def pose(self, state: Vector, frame: Vector, orientation: Vector) -> Vector:
        """`T_base_tool` (7,) at a state. `orientation` (4,) in `base` serves where it has none."""
        if self.in_joints:
            return self.kinematics.pose(self.joints(state))
        if self._size == 7:
            return compose(frame, state)
        return (*compose(frame, (*state, 0.0)[:3] + IDENTITY_POSE[3:])[:3], *orientation)

    def state(self, arm: Arm, frame: Vector) -> tuple[Vector, Vector | None]:
        """The state and the frame to give to the policy."""
        if self.in_joints:
            return [arm.joints[joint] for joint in self._joint_of], None
        if self._size == 7:
            return arm.pose, frame
        return compose(invert(frame), arm.pose)[: self._size], None

    def offset(self, arm: Arm, frame: Vector, state: Vector) -> tuple[float, float]:
        """How far the arm is from a state: the tool in metres; and in radians, it or a joint."""
        distance, angle = pose_distance(self.pose(state, frame, arm.pose[3:]), arm.pose)
        if self.in_joints:
            angle = max(abs(a - b) for a, b in zip(self.joints(state), arm.joints, strict=True))
        return distance, angle

    def step(
        self,
        policy: Policy,
        arm: Arm,
        frame: Vector,
        obstacles: Sequence[Obstacle],
        orientation: Vector,
        dt: float,
    ) -> tuple[Vector, bool, str]:
        """Step the policy. Returns joint speeds (6,), whether it is done, and what blocks it."""
        state, policy_frame = self.state(arm, frame)
        if self.in_joints:
            step = policy.step(state, dt)
            return self.joints(list(map(float, step.velocity))), step.done, ""
        if self._size == 7:
            step = policy.step(state, dt, obstacles, policy_frame)
            twist = step.velocity.tolist()
        else:
            step = policy.step(state, dt, self._seen_from(frame, obstacles))
            hold = pose_error(self.pose(state, frame, orientation), arm.pose)
            moving = (*rotate(frame[3:], (*step.velocity, 0.0)[:3]), 0.0, 0.0, 0.0)
            twist = [v + HOLD_GAIN * h for v, h in zip(moving, hold, strict=True)]
        if step.done:
            return STILL, True, ""
        speeds = self.kinematics.joint_speeds(arm.joints, arm.jacobian, twist)
        barrier = OBSTACLE if step.blocked else ""
        if self.kinematics.freedom(arm.joints) < NEAR_SINGULARITY:
            wanted = np.array(twist)
            if arm.jacobian.dot(speeds).dot(wanted) < STALLED * wanted.dot(wanted):
                barrier = "a singularity"
        return speeds.tolist(), False, barrier

    def _seen_from(self, frame: Vector, obstacles: Sequence[Obstacle]) -> list[Obstacle]:
        """The obstacles in the task frame. A planar task meets a sphere's cross-section."""
        if not obstacles:
            return []
        centres = np.array([(*obstacle.center, frame[2])[:3] for obstacle in obstacles])
        axes = np.array([rotate(frame[3:], axis) for axis in np.eye(3).tolist()])
        seen: list[Obstacle] = []
        moved = (centres - frame[:3]).dot(axes.T).tolist()
        for obstacle, (x, y, z) in zip(obstacles, moved, strict=True):
            if isinstance(obstacle, Column):
                seen.append(Column(center=(x, y), radius=obstacle.radius))
            elif self._size == 3:
                seen.append(Sphere(center=(x, y, z), radius=obstacle.radius))
            elif abs(z) < obstacle.radius:
                seen.append(Column(center=(x, y), radius=math.sqrt(obstacle.radius**2 - z * z)))
        return seen


def _match(names: Sequence[str], count: int) -> list[int]:
    """For each of a model's joints, its place in a command. Any tf_prefix is disregarded."""
    if not names and count == 6:
        return list(range(6))
    places = [i for name in names for i, joint in enumerate(JOINTS) if name.endswith(joint)]
    if count != 6 or sorted(places) != list(range(6)):
        has = ", ".join(names) or f"{count} unnamed joints"
        raise PnpfError(f"the model moves {has}, but a UR arm has {', '.join(JOINTS)}")
    return places
