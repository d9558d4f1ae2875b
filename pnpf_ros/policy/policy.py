"""The policy: from the measured state to a velocity, one tick at a time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.obstacles import Obstacle
from pnpf_ros.core.spaces import PoseSpace
from pnpf_ros.policy.avoidance import Avoidance
from pnpf_ros.policy.energies import EnergyTerm
from pnpf_ros.policy.flow import Flow
from pnpf_ros.policy.inputs import DT, SPEED, checked_cycles, checked_state, checked_term
from pnpf_ros.policy.method import method_of
from pnpf_ros.policy.phase import DONE
from pnpf_ros.policy.track import Track
from pnpf_ros.policy.warps import Frame
from pnpf_ros.skill.model import Model

State = Sequence[float] | Array
NONE: tuple[Obstacle, ...] = ()
APPEARING = 10.0  # an obstacle that leaps at this many times our top speed is a new one
_POSES = PoseSpace(lever=0.5)  # whose points have unit quaternions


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
        self.model, method = model, method_of(model.settings)
        self._flow = Flow(Track(model, laps), method, SPEED.check(speed))
        self._avoidance = Avoidance(self._flow, method.detours)
        self._terms = [checked_term(term) for term in terms]
        self._geometry, self._size = model.geometry, model.points.shape[1]
        self._is_pose, self._points = model.space == "pose", model.points.tolist()
        self._frame: Frame | None = None
        self._flow.reset(model.points[0], 0.0)
        self._begun = False

    @property
    def phase(self) -> float:
        return self._flow.track.phase(self._flow.phase.progress)

    @property
    def speed(self) -> float:
        return self._flow.pacing.speed

    @speed.setter
    def speed(self, value: float) -> None:
        self._flow.pacing.set_speed(SPEED.check(value))

    def reset(self, state: State, frame: State | None = None) -> None:
        """Begin the task again from `state`, at rest. See `step` for the arguments."""
        self._flow.reset(self._embed(state, frame, 0))
        self._rest()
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
        flow, avoidance, measured = self._flow, self._avoidance, self._take(state, frame)
        scene, pacing = avoidance.scene, flow.pacing
        if obstacles is not NONE or scene.obstacles:
            scene.update(NONE if obstacles is None else obstacles, dt, APPEARING * flow.top_speed)
            if scene.obstacles and self.model.space == "joint":
                raise PnpfError("a joint-space policy has no tool position to keep from obstacles")
        point = flow.lag.observe(measured)
        if flow.phase.mode is DONE:
            rate = pacing.ramp(0.0 * point, 0.0, False, dt)
        elif scene.obstacles or avoidance.busy:
            rate = avoidance.steer(point, measured, dt, self._terms)
        else:
            flow.observe(point, dt)
            rate = pacing.ramp(flow.steer(dt, self._terms), flow.at.outside, False, dt)
        flow.lag.record(rate, dt)
        done = flow.phase.mode is DONE and not rate.any()
        return Step(self._geometry.velocity(point, rate), self.phase, done, avoidance.blocked)

    def follow(self, state: State, frame: State | None = None) -> float:
        """Let the phase follow a stopped arm that is moved by hand, and return it."""
        point = self._take(state, frame)
        self._rest()
        if self._flow.phase.mode is not DONE:
            self._flow.observe(point, 0.0, by_hand=True)
        return self.phase

    def _rest(self) -> None:
        self._flow.pacing.rest()
        self._flow.lag.rest()
        self._avoidance.forget()

    def _take(self, state: State, frame: State | None) -> Array:
        if not self._begun:
            self.reset(state, frame)
        return self._embed(state, frame, self._flow.at.place[0])

    def _embed(self, state: State, frame: State | None, cell: int) -> Array:
        """The point of `state` that lies nearest to the path in this cell."""
        values = checked_state(state, self._size, self._is_pose)
        if frame is not None or self._frame:
            self._place(rotations.IDENTITY_POSE if frame is None else frame)
        near = self._points[cell]
        if self._frame:
            near = rotations.compose(self._frame.pose, near)
        return self._geometry.embed(values, near)

    def _place(self, frame: State) -> None:
        if not self._is_pose:
            space = self.model.space
            raise PnpfError(f"only a pose task has a frame that can move, not a {space}")
        # Of its two quaternions, the one that goes on from the last: points must not leap.
        last = self._frame.pose if self._frame else rotations.IDENTITY_POSE
        pose = _POSES.embed(checked_state(frame, 7, True, "frame"), last).tolist()
        if pose != last:
            self._frame = Frame(pose)
            self._flow.warps = [self._frame]
