"""The policy: from the measured state to a velocity, one tick at a time."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Array, Vector
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.obstacles import Obstacle
from pnpf_ros.core.ops import ONE
from pnpf_ros.policy.avoidance import Avoidance
from pnpf_ros.policy.energies import EnergyTerm
from pnpf_ros.policy.flow import Flow
from pnpf_ros.policy.inputs import DT, SPEED, checked_cycles, checked_state, checked_term
from pnpf_ros.policy.track import SingleTrack
from pnpf_ros.skill.model import Model

State = Sequence[float] | Array
NONE: tuple[Obstacle, ...] = ()
APPEARING = 10.0  # an obstacle that leaps at this many times our top speed is a new one


class Step(NamedTuple):
    """What the policy commands for one tick.

    Attributes:
        velocity: (d,) a second. For a pose (6,): m/s, then rad/s, in the frame of the state.
        phase: From 1, or from `cycles`, to 0. In an endless run, from 1 to 0 in each lap.
        done: The goal is reached. The velocity is zero from now until `reset`.
        blocked: An obstacle leaves no way on, and the arm waits.
    """

    velocity: Array
    phase: float
    done: bool
    blocked: bool


class Policy:
    """Runs a model. Call `reset` with the first state, then `step` with each measured state.

    Args:
        model: The task.
        speed: Multiple of the demonstrated speed; pauses scale too. It may change during a run.
        cycles: Laps of a periodic task, or None to go on until stopped.
        terms: Energy terms to add to the potential.
    """

    def __init__(
        self,
        model: Model,
        *,
        speed: float = 1.0,
        cycles: float | None = 1,
        terms: Iterable[EnergyTerm] = (),
    ) -> None:
        laps = checked_cycles(model, cycles)
        self.model = model
        self._flow = Flow(SingleTrack(model), SPEED.check(speed), laps)
        self._avoidance = Avoidance(self._flow)
        self._terms = [checked_term(term) for term in terms]
        self._geometry, self._size = model.geometry, model.points.shape[1]
        self._is_pose = model.space == "pose"
        self._flow.reset(model.points[0])
        self._begun = False

    @property
    def phase(self) -> float:
        return float(self._flow.phase.value)

    @property
    def speed(self) -> float:
        return self._flow.speed

    @speed.setter
    def speed(self, value: float) -> None:
        self._flow.speed = SPEED.check(value)

    def reset(self, state: State, frame: State | None = None) -> None:
        """Begin the task again from `state`. See `step` for the arguments."""
        values, pose = self._check(state, frame)
        self._flow.reset(self._embed(values, pose, self.model.points[0].tolist()))
        self._avoidance.forget()
        self._avoidance.scene.update((), 1.0)
        self._begun = True

    def step(
        self,
        state: State,
        dt: float,
        obstacles: Iterable[Obstacle] | None = NONE,
        frame: State | None = None,
    ) -> Step:
        """Update the phase from the measured `state`, and give the velocity for the next `dt` s.

        Args:
            state: (d,). For a pose (7,): x, y, z in metres, then a quaternion xyzw of any sign.
            dt: Seconds between calls.
            obstacles: In the frame of the state. Their motion is inferred from call to call.
            frame: (7,) the pose of the task's frame in the frame of the state, if the two
                differ. It may change at any time. Only for pose tasks.
        """
        if type(dt) is not float or not DT.low <= dt <= DT.high:
            dt = DT.check(dt)
        flow, avoidance = self._flow, self._avoidance
        values, pose, point = self._take(state, frame)
        scene = avoidance.scene
        if obstacles is not NONE or scene.obstacles:
            scene.update(NONE if obstacles is None else obstacles, dt, APPEARING * flow.top_speed)
            if scene.obstacles and self.model.space == "joint":
                raise PnpfError("a joint-space policy has no tool position to keep from obstacles")
        if flow.done:
            rate = 0.0 * point
        elif scene.obstacles:
            position = np.array(values[: scene.axes], dtype=float)
            rate = avoidance.steer(point, position, dt, pose, self._terms)
        else:
            avoidance.forget()
            flow.observe(point, dt)
            rate = flow.steer(dt, self._terms)
        velocity = self._geometry.velocity(point, rate, ONE)
        if pose:
            linear, angular = (rotations.rotate(pose[3:], velocity[i : i + 3]) for i in (0, 3))
            velocity = (*linear, *angular)
        return Step(np.array(velocity), flow.phase.value, flow.done, avoidance.blocked)

    def follow(self, state: State, frame: State | None = None) -> float:
        """Let the phase follow a stopped arm that is moved by hand, and return it."""
        point = self._take(state, frame)[2]
        if not self._flow.done:
            self._avoidance.forget()
            self._flow.observe(point, 0.0, by_hand=True)
        return self.phase

    def _take(self, state: State, frame: State | None) -> tuple[Vector, Vector | None, Array]:
        if not self._begun:
            self.reset(state, frame)
        values, pose = self._check(state, frame)
        return values, pose, self._embed(values, pose, self._flow.phase.cell.first)

    def _check(self, state: State, frame: State | None) -> tuple[Vector, Vector | None]:
        values = checked_state(state, self._size, self._is_pose)
        if frame is None:
            return values, None
        if not self._is_pose:
            raise PnpfError(f"only a pose task has a frame that can move, not a {self.model.space}")
        x, y, z, i, j, k, w = checked_state(frame, 7, True, "frame")
        norm = math.hypot(i, j, k, w)
        return values, (x, y, z, i / norm, j / norm, k / norm, w / norm)

    def _embed(self, values: Vector, pose: Vector | None, near: Vector) -> Array:
        if pose:
            values = rotations.compose(rotations.invert(pose), values)
        return self._geometry.embed(values, near, ONE)
