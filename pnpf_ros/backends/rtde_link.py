"""A UR arm through ur_rtde, kept under the robot's own watchdog."""

import math
import socket
import time
from typing import Any, NamedTuple

from pnpf_ros.arm.ur import NORMAL, REDUCED, STILL
from pnpf_ros.backends.rtde_control import ENDED, ControlProcess
from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import require
from pnpf_ros.runtime.settings import TIMEOUT

RTDE_PORT = 30004
RETRY = 1.0  # s between attempts to connect or to start the control script
ACCELERATION = 10.0  # rad/s^2; above any ramp of ours, so it only shapes a sudden stop
CYCLE = 0.008  # s that each speedj lasts on the robot; without it, one waits for the last to finish
STOPPED, PLAYING = 1, 2  # RTDE's runtime_state
POWERED = 7  # RTDE's robot_mode once the brakes are released
_OUTPUTS = [
    "timestamp",
    "actual_q",
    "actual_qd",
    "actual_TCP_pose",
    "speed_scaling",
    "target_speed_fraction",
    "runtime_state",
    "robot_mode",
    "safety_mode",
]


class Reading(NamedTuple):
    """One state of the robot."""

    positions: Vector  # (6,) rad, from the base to wrist 3
    velocities: Vector  # (6,) rad/s
    T_base_tcp: Vector  # (7,)
    speed_scaling: float  # percent
    safety_mode: int


class RtdeLink:
    """Call `read`, then `drive`, `guide` or `release`, at 50 Hz or more.

    None of them raises on a fault of the robot or the network: they set `problem`, and try again
    later. Only `read` ever blocks, and only once the link is lost.
    """

    def __init__(self, host: str) -> None:
        self.problem = f"connecting to {host}"  # empty while all is well
        self._host = host
        self._receiver_class = require("rtde_receive", "rtde").RTDEReceiveInterface
        self._receiver: Any = None
        self._control: ControlProcess | None = None
        self._leaving: ControlProcess | None = None
        self._timestamp = math.nan
        self._heard = self._retry_at = -math.inf
        self._guiding = False
        self._rested = False  # a zero was asked for since the last interruption

    @property
    def running(self) -> bool:
        """Whether our script runs, with its watchdog armed."""
        return self._control is not None and self._control.ready

    def read(self) -> Reading | None:
        """The robot's state, if it has sent a new one."""
        if self._receiver is None:
            self._connect()
            return None
        robot = self._receiver
        timestamp = robot.getTimestamp()
        if timestamp == self._timestamp:  # ur_rtde repeats its last values when the link drops
            silence = time.monotonic() - self._heard
            if silence > TIMEOUT:
                self._give_up(f"the link to {self._host} is lost: its state no longer advances")
            if silence > RETRY:
                self._receiver = None
            return None
        self._timestamp, self._heard = timestamp, time.monotonic()
        tcp = robot.getActualTCPPose()
        return Reading(
            robot.getActualQ(),
            robot.getActualQd(),
            (*tcp[:3], *rotations.exp(tcp[3:])),
            100.0 * robot.getSpeedScalingCombined(),
            robot.getSafetyMode(),
        )

    def drive(self, velocity: Vector | None) -> None:
        """Command joint speeds (6,) in rad/s. Anything but six finite numbers stops the arm.

        After such a stop, or any other, speeds are obeyed only once zero has been asked for: a
        sender that missed the interruption must not set the arm off again.
        """
        if not (control := self._script()):
            return
        if self._guiding:
            control.call("endTeachMode")
            self._guiding = False
        if velocity is None or len(velocity) != len(STILL) or not math.isfinite(sum(velocity)):
            self._rested = False
        elif not any(velocity):
            self._rested = True
        withheld = velocity is not None and not self._rested
        self.problem = "commands were interrupted, or not six finite numbers" if withheld else ""
        control.call("speedJ", velocity if self._rested else STILL, ACCELERATION, CYCLE)

    def guide(self) -> None:
        """Let a person move the arm by hand, until the next `drive` or `release`."""
        if not (control := self._script()):
            return
        if self._guiding:
            control.call("kickWatchdog")
        elif max(map(abs, self._receiver.getActualQd())) > 0.05:
            self.drive(None)  # speedStop blocks until the arm is still, starving the watchdog
        else:
            control.call("speedStop")
            control.call("teachMode")  # freedriveMode does nothing before PolyScope 5.10
            self._guiding, self._rested, self.problem = True, False, ""

    def release(self) -> None:
        """Stop the arm and end our script, if it runs, and only listen."""
        if self._control is not None:
            self._control.close()
            self._control, self._leaving = None, self._control
        if self._fresh():
            self.problem = ""

    def _fresh(self) -> bool:
        return self._receiver is not None and time.monotonic() - self._heard <= TIMEOUT

    def _give_up(self, problem: str) -> None:
        self.release()
        self.problem, self._retry_at = problem, time.monotonic() + RETRY

    def _connect(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        try:
            # ur_rtde's own attempt has no timeout, and holds the GIL.
            socket.create_connection((self._host, RTDE_PORT), timeout=RETRY).close()
            self._receiver = self._receiver_class(self._host, variables=_OUTPUTS, rt_priority=-1)
            self._timestamp = math.nan
        except (OSError, RuntimeError, UnicodeError) as error:
            self._give_up(
                f"no robot answers at {self._host} ({error}); check robot_ip and the cable, "
                "and that the RTDE service is enabled"
            )

    def _script(self) -> ControlProcess | None:
        """The control process, if its script runs. Starts one where the robot allows it."""
        if self._control is None:
            free = self._leaving is None or self._leaving.gone()
            if free and self._fresh() and time.monotonic() >= self._retry_at:
                self._start_script()
        elif self.running and self._receiver.getRuntimeState() != PLAYING:
            self._give_up(ENDED)
        elif fault := self._control.fault():
            self._give_up(fault)
        return self._control if self.running else None

    def _start_script(self) -> None:
        if self._receiver.getSafetyMode() not in (NORMAL, REDUCED):
            self._give_up("the robot is in a safety stop; clear it on the pendant")
        elif self._receiver.getRobotMode() != POWERED:
            self._give_up("the arm is off or braked; power it on and release the brakes")
        elif self._receiver.getRuntimeState() != STOPPED:
            self._give_up("another program runs on the robot; stop it on the pendant")
        else:
            self._control = ControlProcess(self._host)
            self._guiding = self._rested = False
            self.problem = self.problem or "starting the control script"
