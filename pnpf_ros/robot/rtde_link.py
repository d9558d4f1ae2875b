"""A UR arm through ur_rtde, kept under the robot's own watchdog."""

import math
import socket
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from pnpf_ros.core import rotations
from pnpf_ros.core.errors import require
from pnpf_ros.core.ops import Vector
from pnpf_ros.robot.settings import TIMEOUT
from pnpf_ros.robot.ur import NORMAL, REDUCED, STILL

RTDE_PORT = 30004
RETRY = 1.0  # s between attempts to connect or to start the control script
ACCELERATION = 10.0  # rad/s^2; above any ramp of ours, so it only shapes a sudden stop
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


class _Fault(Exception):
    """The control script is lost, for the reason given."""


class RtdeLink:
    """Call `read`, then `drive`, `guide` or `release`, at 125 Hz or more.

    None of them raises on a fault of the robot or the network: they set `problem`, and try again
    later. They block only while the control script is not ours, when we cannot be moving the arm.
    """

    def __init__(self, host: str) -> None:
        self.problem = f"connecting to {host}"  # empty while all is well
        self.running = False  # our script runs, and its watchdog is armed
        self._host = host
        self._receiver_class = require("rtde_receive", "rtde").RTDEReceiveInterface
        self._control_class = require("rtde_control", "rtde").RTDEControlInterface
        self._receiver: Any = None
        self._control: Any = None
        self._timestamp = math.nan
        self._heard = self._retry_at = -math.inf
        self._guiding = False
        self._rested = False  # a zero was asked for since the last interruption

    def read(self) -> Reading | None:
        """The robot's state, if it has sent a new one."""
        if self._receiver is None:
            self._connect()
            return None
        robot = self._receiver
        timestamp = robot.getTimestamp()
        if timestamp == self._timestamp:  # ur_rtde repeats its last values when the link drops
            silence = time.monotonic() - self._heard
            if silence > RETRY:
                self._control = self._receiver = None
            elif silence > TIMEOUT:
                self._give_up(f"the link to {self._host} is lost: its state no longer advances")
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
        self._with_script(lambda: self._drive(velocity))

    def guide(self) -> None:
        """Let a person move the arm by hand, until the next `drive` or `release`."""
        self._with_script(self._guide)

    def release(self) -> None:
        """End our script, if it runs, and only listen."""
        if self._fresh():
            if self.running:
                self.running = False
                self._attempt(self._control.stopScript)
            else:
                self.problem = ""

    def _fresh(self) -> bool:
        return self._receiver is not None and time.monotonic() - self._heard <= TIMEOUT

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

    def _with_script(self, action: Callable[[], None]) -> None:
        if self.running and not self._control.isConnected():
            # ur_rtde is reconnecting in a thread of its own, and a call now could crash it.
            self._give_up("the robot closed the control connection")
        elif self.running:
            self._attempt(action)
        elif self._fresh() and time.monotonic() >= self._retry_at:
            self._attempt(self._start_script)

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except _Fault as fault:
            self._give_up(str(fault))
        except RuntimeError as error:
            self._give_up(_explain(error))
            self._control = None

    def _give_up(self, problem: str) -> None:
        """Send one zero and fall silent: the watchdog then ends a script that still runs."""
        was_running, self.running = self.running, False
        if was_running and self._control.isConnected():
            self._attempt(lambda: self._control.speedJ(STILL, ACCELERATION, TIMEOUT))
        self.problem, self._retry_at = problem, time.monotonic() + RETRY

    def _start_script(self) -> None:
        robot = self._receiver
        if robot.getSafetyMode() not in (NORMAL, REDUCED):
            raise _Fault("the robot is in a safety stop; clear it on the pendant")
        if robot.getRobotMode() != POWERED:
            raise _Fault("the arm is off or braked; power it on and release the brakes")
        if robot.getRuntimeState() != STOPPED:
            raise _Fault("another program runs on the robot; stop it on the pendant")
        if self._control is None or not self._control.isConnected():
            self._control = None  # frees the registers
            # With its default flags, ur_rtde answers a dropped link by uploading a script with no
            # watchdog and repeating the last command. With these, only we upload.
            flags = self._control_class.FLAG_NO_WAIT
            self._control = self._control_class(self._host, flags=flags, rt_priority=-1)
        self._control.kickWatchdog()  # clears the old speed command, which a new script would obey
        self._control.reuploadScript()
        deadline = time.monotonic() + 2 * RETRY
        while not (self._control.isProgramRunning() and robot.getRuntimeState() == PLAYING):
            if time.monotonic() > deadline:
                raise RuntimeError("the control script did not start; is the robot in remote mode?")
            time.sleep(0.002)
        self._check(self._control.setWatchdog(1.0 / TIMEOUT))
        self.running, self.problem = True, ""
        self._guiding = self._rested = False

    def _drive(self, velocity: Vector | None) -> None:
        if self._guiding:
            self._check(self._control.endTeachMode())
            self._guiding = False
        if velocity is None or len(velocity) != len(STILL) or not math.isfinite(sum(velocity)):
            self._rested = False
        elif not any(velocity):
            self._rested = True
        withheld = velocity is not None and not self._rested
        self.problem = "commands were interrupted, or not six finite numbers" if withheld else ""
        self._check(self._control.speedJ(velocity if self._rested else STILL, ACCELERATION, 0.008))

    def _guide(self) -> None:
        if self._guiding:
            self._check(self._control.kickWatchdog())
        elif max(map(abs, self._receiver.getActualQd())) > 0.05:
            self._drive(None)  # speedStop blocks until the arm is still, starving the watchdog
        else:
            # teachMode, because freedriveMode does nothing before PolyScope 5.10.
            self._check(self._control.speedStop() and self._control.teachMode())
            self._guiding, self._rested, self.problem = True, False, ""

    @staticmethod
    def _check(accepted: bool) -> None:
        if not accepted:
            raise _Fault("the robot ended the control script: a stop, or its watchdog")


def _explain(error: RuntimeError) -> str:
    if "already in use" not in str(error):
        return f"ur_rtde cannot control the robot: {error}"
    return (
        "the robot's RTDE input registers are in use. Either another client holds them (the ROS "
        "driver or an ur_rtde script: end it), or a fieldbus does (disable EtherNet/IP, PROFINET "
        "and MODBUS in the robot's installation)"
    )
