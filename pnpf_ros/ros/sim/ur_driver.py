"""The simulator behind the UR driver's own topics and services, for `robot:=ur_driver`.

It has the driver's habits: joints in alphabetical order, a command that never expires, status sent
only on change, and controllers that come back by themselves when the program runs again.
"""

import math
import os
import sys
import time
from typing import Any

from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Float64MultiArray
from ur_dashboard_msgs.msg import SafetyMode

from pnpf_ros.arm.ur import SAFETY_STOPS, STILL
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros.messages import pose_stamped
from pnpf_ros.ros.shell import LATCHED, serve, take
from pnpf_ros.ros.sim.buttons import PLAY
from pnpf_ros.ros.sim.simulator import Simulator
from pnpf_ros.ros.sim.switch import add_switch

# The names are spelt out again here, so that a slip in ours fails the tests.
TRAJECTORY = "scaled_joint_trajectory_controller"
VELOCITY = "forward_velocity_controller"
FREEDRIVE = "freedrive_mode_controller"
STATUS = "/io_and_status_controller"


class StandInDriver(Simulator):
    """One motion controller is active at most, since their modes exclude one another."""

    def __init__(self) -> None:
        super().__init__()
        if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
            raise PnpfError("it poses as a real arm: set ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST")
        names = self.arm.kinematics.joint_names
        self._claims = {
            TRAJECTORY: [f"{name}/position" for name in names],
            VELOCITY: [f"{name}/velocity" for name in names],
            FREEDRIVE: [f"{self._prefix}freedrive_mode/enable"],
        }
        self._chosen = {TRAJECTORY}
        self._free_until = -math.inf
        self._speeds = self.inbox(Float64MultiArray, f"/{VELOCITY}/commands")
        self._enables = self.inbox(Bool, f"/{FREEDRIVE}/enable_freedrive_mode")
        self._driver_states = self.sender(JointState, "/joint_states")
        self._driver_poses = self.sender(PoseStamped, "/tcp_pose_broadcaster/pose")
        self._factors = self.sender(Float64, "/speed_scaling_state_broadcaster/speed_scaling")
        self._programs = self.sender(Bool, f"{STATUS}/robot_program_running", LATCHED)
        self._modes = self.sender(SafetyMode, f"{STATUS}/safety_mode", LATCHED)
        self._told: tuple[bool, int] | None = None
        self.create_service(ListControllers, "/controller_manager/list_controllers", self._list)
        self.create_service(SwitchController, "/controller_manager/switch_controller", self._switch)
        add_switch(self, PLAY, lambda play: setattr(self.arm, "program_running", play))

    @property
    def _active(self) -> set[str]:
        return self._chosen if self.arm.program_running else set()

    def tick(self) -> None:
        """Run the controllers, move the arm, and broadcast its state."""
        arm, now = self.arm, time.monotonic()
        if arm.safety_mode in SAFETY_STOPS:
            arm.program_running = False
        for message in take(self._speeds):
            arm.command(message.data)
        if VELOCITY not in self._active:
            arm.command(STILL)
        for message in take(self._enables):
            self._free_until = now + 1.0 if message.data and FREEDRIVE in self._active else now
        arm.freedrive = now < self._free_until and FREEDRIVE in self._active
        super().tick()
        self._broadcast()

    def _broadcast(self) -> None:
        arm, stamp = self.arm, self.get_clock().now().to_msg()
        if self._told != (arm.program_running, arm.safety_mode):
            self._told = (arm.program_running, arm.safety_mode)
            self._modes.publish(SafetyMode(mode=arm.safety_mode))
            self._programs.publish(Bool(data=arm.program_running))
        rows = sorted(zip(arm.kinematics.joint_names, *arm.measure(), strict=True))
        names, positions, velocities = zip(*rows, strict=True)
        state = JointState(name=names, position=positions, velocity=velocities)
        state.header.stamp = stamp
        self._driver_states.publish(state)
        self._driver_poses.publish(pose_stamped(arm.pose, self._base, stamp))
        self._factors.publish(Float64(data=100.0 * arm.speed_scaling * arm.program_running))

    def _list(self, _: Any, response: Any) -> Any:
        response.controller = [
            ControllerState(name=name, state="active", claimed_interfaces=claims)
            if name in self._active
            else ControllerState(name=name, state="inactive")
            for name, claims in self._claims.items()
        ]
        return response

    def _switch(self, request: Any, response: Any) -> Any:
        after = self._active - set(request.deactivate_controllers)
        after |= set(request.activate_controllers)
        response.ok = len(after) <= 1 and after <= self._claims.keys()
        if response.ok:
            self._chosen = after
        return response


if __name__ == "__main__":
    sys.exit(serve(StandInDriver))
