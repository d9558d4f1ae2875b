"""The state machine of a run: one `step` gives a command and a status.

It reads no clock, file or random number, so the same calls always give the same results.
"""

import math
from collections.abc import Callable, Sequence

from pnpf_ros.arm.kinematics import Kinematics
from pnpf_ros.arm.limits import Arm, Limiter
from pnpf_ros.arm.settings import LimitSettings
from pnpf_ros.arm.ur import STILL
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.rotations import compose, invert
from pnpf_ros.policy.energies import EnergyTerm
from pnpf_ros.policy.inputs import DT
from pnpf_ros.policy.policy import Policy
from pnpf_ros.runtime.guard import TRIPS, Request
from pnpf_ros.runtime.inputs import Inputs
from pnpf_ros.runtime.observation import (
    ACTIVE,
    BLOCKED,
    DONE,
    HOMING,
    RUNNING,
    STOPPED,
    WAITING,
    Observation,
    Output,
    Reply,
    Status,
)
from pnpf_ros.runtime.settings import TIMEOUT, RunSettings
from pnpf_ros.runtime.starting import check_start, homing_speeds, start_joints, too_far
from pnpf_ros.runtime.task import Task
from pnpf_ros.runtime.terms import contained
from pnpf_ros.runtime.watches import FollowWatch
from pnpf_ros.skill.model import Model

_READY = Status(WAITING, "call start to begin")
_HELD = Status(STOPPED, "held by the user")
_PLANNING = 2.0  # s that the check of the reach may hold up a run's first tick


class Run:
    """One task on one arm. Nothing moves before `start`, and every stop lasts until the next."""

    def __init__(
        self,
        model: Model,
        kinematics: Kinematics,
        settings: RunSettings,
        limits: LimitSettings,
        terms: Sequence[EnergyTerm] = (),
    ) -> None:
        """`terms` are those that `settings.terms` names, as `terms.load_terms` gives them."""
        self.task, self.inputs = Task(model, kinematics), Inputs(kinematics, settings)
        self._settings, self._limits = settings, limits
        cycles = (settings.cycles or None) if model.periodic else 1
        if terms := [contained(term) for term in terms]:  # a bad one fails before anything moves
            Policy(model, terms=terms).step(model.start, 1.0 / settings.rate)
        self._policy = Policy(model, speed=settings.speed, cycles=cycles, terms=terms)
        self._period = 1.0 / settings.rate
        self._limiter = Limiter(kinematics, limits, self._period)
        self._simulated = kinematics.arm.robot == "sim"
        self._automatic = self._simulated and settings.autostart
        self._status = _READY
        self._first_phase = self._policy.phase
        self._begun = False  # whether there is a phase to resume from
        self._pending = [self._begin] if self._automatic else []  # the simulator's own calls
        self._ticket = 0.0
        self._home: Vector = STILL
        self._orientation: Vector = STILL
        self._follow = FollowWatch(STILL)

    @property
    def moving(self) -> bool:
        """Whether the arm is under way, or still ramping down."""
        return self._status.state in ACTIVE or any(self._limiter.command)

    @property
    def braking(self) -> bool:
        """Whether the arm is ramping down after its run has ended."""
        return self.moving and self._status.state not in ACTIVE

    def step(self, observation: Observation, now: float) -> Output:
        """One tick. `now` is in seconds, on any clock."""
        dt = now - self.inputs.now
        self.inputs.update(observation, now)
        faults, was_moving = self._faults(), self.moving
        if not was_moving:
            self._rest(faults)
        elif fault := faults[0] if faults else self._interruption(dt):
            self._halt(fault)
        elif dt > 0.0:
            try:
                self._move(min(dt, 0.5 * TIMEOUT if any(self._limiter.command) else self._period))
            except (PnpfError, ArithmeticError, ValueError) as error:
                self._halt(f"the model gave no usable command: {error}")
        ticket = self._ticket if was_moving and self.moving else 0.0
        request = Request(self._limiter.command, ticket, self.inputs.heartbeat.clock)
        phase = self._policy.phase if self._begun else self._first_phase
        return Output(request, self._limiter.twist, float(phase), self._status)

    def start(self) -> Reply:
        """Start the task, or resume it."""
        if self._status.state in (RUNNING, BLOCKED):
            return Reply(True, "it is running")
        if self._status.state == HOMING:
            return Reply(False, "the arm is on its way to the start: wait, or call stop")
        self._pending = []
        return self._try(self._begin)

    def stop(self) -> Reply:
        """Ramp down, and keep the phase."""
        self._pending = []
        if self._status.state in ACTIVE or self._status == _HELD:
            self._status = Status(STOPPED, "stopped by the user")
        return Reply(True, "stopped")

    def hold(self) -> Reply:
        """Pause a running task while a hand moves the simulated arm."""
        if self._status.state in (RUNNING, BLOCKED):
            self._status = _HELD
        return Reply(True, self._status.reason)

    def release(self) -> Reply:
        """Resume after `hold`, unless anything else has stopped the task meanwhile."""
        if self._status != _HELD:
            return Reply(True, "it is not held")
        self.stop()  # if it cannot resume now, no later release may
        return self.start()

    def reset_phase(self) -> Reply:
        """Stop, and go back to the task's beginning. The simulator then returns, and runs again."""
        self._status, self._begun = _READY, False
        self._pending = [self._return, self._begin] if self._automatic else []
        return Reply(True, "running again from the start" if self._automatic else "phase reset")

    def go_to_start(self) -> Reply:
        """Move slowly to where the task begins, and wait there."""
        if self._status.state in (RUNNING, BLOCKED):
            return Reply(False, "the task is running: call stop first")
        if self._status.state == HOMING:
            return Reply(True, "it is moving to the start")
        self._pending = []
        return self._try(self._return)

    def set_speed(self, speed: float) -> None:
        """Change the multiple of the demonstrated speed, also in mid-motion."""
        self._policy.speed = speed

    def missing(self) -> list[str]:
        """What would have to be mended for the arm to start or go on, each with its remedy."""
        if (faults := self._faults()) or self.moving:
            return faults
        found = [self.inputs.tcp_mismatch()]
        if not self._begun:
            found.append(too_far(self.task, self._arm(), self._frame, self._settings))
        return list(filter(None, found))

    def progress(self) -> dict[str, Vector]:
        """The tool's position (3,) in the task frame, and its offset (m, rad) from the goal."""
        if self.inputs.arm.joints is None or self._frame is None:
            return {}
        arm = self._arm()
        return {
            "tool_position": compose(invert(self._frame), arm.pose)[:3],
            "goal_offset": self.task.offset(arm, self._frame, self.task.model.goal.tolist()),
        }

    @property
    def _frame(self) -> Vector:
        return self.task.fixed_frame or self.inputs.last.frame  # type: ignore[return-value]

    def _faults(self) -> list[str]:
        return self.inputs.faults(needs_frame=self.task.fixed_frame is None)

    def _arm(self) -> Arm:
        joints = self.inputs.arm.joints or STILL
        pose, jacobian = self.task.kinematics.pose_and_jacobian(joints)
        if self._settings.use_tcp_pose:
            pose = self.inputs.tcp_pose or pose
        return Arm(joints, pose, jacobian)

    def _interruption(self, dt: float) -> str:
        if dt > (TIMEOUT if any(self._limiter.command) else _PLANNING):
            return f"the controller was held up for {dt:.2f} s"
        heartbeat = self.inputs.heartbeat
        return "" if heartbeat.ticket == self._ticket else TRIPS[int(heartbeat.trip)]

    def _halt(self, fault: str) -> None:
        self._limiter.halt()
        self._status, self._pending = Status(STOPPED, fault, True), []

    def _rest(self, faults: list[str]) -> None:
        state, sound = self._status.state, not self.inputs.arm.erratic(self.inputs.now)
        if state == STOPPED and self._begun and sound and self.inputs.located and self._frame:
            self._policy.follow(*self.task.state(self._arm(), self._frame))
        if self.inputs.safety_stop:
            self._pending = []
        if state != WAITING or self._status.fault:
            return
        if faults:
            self._status = Status(WAITING, faults[0])
        elif not self._pending:
            self._status = _READY
        elif not (reply := self._try(self._pending.pop(0))).success:
            self._status, self._pending = Status(WAITING, reply.message, True), []

    def _try(self, action: Callable[[Arm], str]) -> Reply:
        if faults := self._faults():
            return Reply(False, "; ".join(faults))
        if mismatch := self.inputs.tcp_mismatch():
            return Reply(False, mismatch)
        arm = self._arm()
        try:
            message = action(arm)
        except PnpfError as error:
            return Reply(False, str(error))
        self._ticket, self._follow = self.inputs.heartbeat.ticket, FollowWatch(arm.joints)
        return Reply(True, message)

    def _begin(self, arm: Arm) -> str:
        resuming = self._begun and self._status.state != DONE
        if not resuming:
            check_start(self.task, arm, self._frame, self._settings, self._limits.workspace)
            self._policy.reset(*self.task.state(arm, self._frame))
            self._begun, self._orientation = True, arm.pose[3:]
        self._status = Status(RUNNING)
        return "resumed" if resuming else "started"

    def _return(self, arm: Arm) -> str:
        self._home = start_joints(self.task, arm, self._frame, self._limits.workspace)
        self._begun, self._status = False, Status(HOMING)
        return "moving to the start"

    def _move(self, dt: float) -> None:
        arm, obstacles, state = self._arm(), self.inputs.obstacles, self._status.state
        scaling = min(1.0, 0.01 * self.inputs.last.speed_scaling)
        if fault := self._follow.lost(arm.joints, self._limiter.command, scaling, dt):
            self._halt(fault)
            return
        wanted, arrived, barrier = STILL, False, ""
        if state not in ACTIVE or scaling == 0.0:
            barrier = "the speed slider, which is at 0"
        elif state == HOMING:
            wanted, arrived = homing_speeds(arm, self._home, slowly=not self._simulated)
        else:
            # The robot slows each command itself, so the task's time passes that much slower.
            elapsed = max(scaling * dt, DT.low)
            wanted, arrived, barrier = self.task.step(
                self._policy, arm, self._frame, obstacles, self._orientation, elapsed
            )
        if not math.isfinite(sum(wanted)):
            raise ArithmeticError("it is not finite")
        bent = not self.task.in_joints
        self._limiter.step(wanted, arm, obstacles, dt, bent or state == HOMING, bent)
        if state in ACTIVE:
            self._status = self._outcome(arrived, barrier or self._limiter.barrier, scaling)

    def _outcome(self, arrived: bool, barrier: str, scaling: float) -> Status:
        reason = f"held back by {barrier}" if barrier else ""
        if self._status.state == HOMING:
            return _READY if arrived else Status(HOMING, reason)
        if arrived:
            return Status(DONE, "the task is done")
        if barrier and scaling > 0.0:
            return Status(BLOCKED, reason)
        if not reason and self.task.fixed_frame is None and self.inputs.frame_stale:
            reason = "the task frame is stale, and is held where it was last seen"
        return Status(RUNNING, reason)
