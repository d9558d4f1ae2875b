"""The node /pnpf/ur_driver_bridge: switches the UR driver's controllers, and relays its safety.

Commands and joint states do not pass through it, so it may be slow without endangering a stop.
"""

import math
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64

from pnpf_ros.backends.back_end import Reading
from pnpf_ros.backends.driver_status import DriverStatus
from pnpf_ros.backends.driver_switch import FREEDRIVE, SWITCH, VELOCITY, Controller, DriverSwitch
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros.backends.bridge import Bridge
from pnpf_ros.ros.shell import CHANGES, STREAM, take

LIST = "/controller_manager/list_controllers"
SAFETY_MODE = "/io_and_status_controller/safety_mode"
ENABLE_FREEDRIVE = f"/{FREEDRIVE}/enable_freedrive_mode"
RATE = 50.0  # Hz: a safety stop is passed on within a tick of the controller
POLL_PERIOD = 0.2  # s between asking for the controllers, which the manager does not announce
PATIENCE = 3.0  # s for the controller manager to answer
SWITCH_TIMEOUT = 2  # s for a switch, so that its failure is answered within that patience
NO_MANAGER = "/controller_manager does not answer; launch ur_robot_driver in this domain"


class UrDriver:
    """A `BackEnd` that polls the controller manager, with one request under way at a time."""

    def __init__(self, node: Bridge) -> None:
        try:
            from controller_manager_msgs.srv import ListControllers, SwitchController
            from ur_dashboard_msgs.msg import SafetyMode
        except ImportError as error:
            raise PnpfError(
                f"{error}. robot:=ur_driver needs a sourced ROS 2 with ur_robot_driver installed"
            ) from error
        self.problem, self.guiding = NO_MANAGER, False
        self._plan, self._status = DriverSwitch(node.prefix), DriverStatus(node.prefix)
        self._list: Any = node.create_client(ListControllers, LIST)
        self._switch: Any = node.create_client(SwitchController, SWITCH)
        self._modes = node.inbox(SafetyMode, SAFETY_MODE, CHANGES)
        self._programs = node.inbox(Bool, node.link.program_running, CHANGES)
        self._scalings = node.inbox(Float64, node.link.speed_scaling, STREAM)
        self._poses = node.inbox(PoseStamped, node.link.tcp_pose, raw=True)
        self._joints = node.inbox(JointState, node.link.joint_states)
        self._enable = node.sender(Bool, ENABLE_FREEDRIVE)
        self._pending: Any = None
        self._wanted, self._asked = "", -math.inf
        self._free = False  # whether the freedrive controller is wanted, and can work

    def read(self) -> Reading:
        status, now = self._status, time.monotonic()
        for message in take(self._programs):
            status.program_running = message.data
        for message in take(self._scalings):
            status.on_scaling(message.data, now)
        for message in () if status.real else take(self._joints):
            status.on_joints(message.name, message.position, message.effort, now)
        status.real = status.real or any(take(self._poses))
        for message in take(self._modes):  # one a cycle, so that a brief stop is not lost
            status.safety_mode = message.mode
            break
        self._free = self._free and not status.obstacle(now)
        return Reading(safety_mode=status.mode)

    def drive(self, speeds: Vector | None) -> None:
        self._want(VELOCITY)

    def guide(self) -> None:
        self._want(FREEDRIVE)

    def release(self) -> None:
        self._want("")

    def _want(self, wanted: str) -> None:
        now = time.monotonic()
        if FREEDRIVE in (wanted, self._wanted):
            self.guiding = self._free = self._free and wanted == FREEDRIVE
            self._enable.publish(Bool(data=self.guiding))
        if wanted != self._wanted:
            self._wanted, self.problem = wanted, self.problem or "switching controllers"
        if self._pending is None and now - self._asked < POLL_PERIOD:
            return
        if self._pending is None and all(c.service_is_ready() for c in (self._list, self._switch)):
            self._ask(self._list, self._list.srv_type.Request(), self._on_list)
        elif self._pending is None or now - self._asked > PATIENCE:
            if self._pending is not None:
                client, future = self._pending
                client.remove_pending_request(future)
            self._pending, self._plan = None, DriverSwitch(self._plan.tf_prefix)
            self.problem, self._free = NO_MANAGER, False

    def _ask(self, client: Any, request: Any, then: Callable[[Any], None]) -> None:
        def answered(future: Any) -> None:
            self._pending = None
            then(future.result())

        future = client.call_async(request)
        self._pending, self._asked = (client, future), time.monotonic()
        future.add_done_callback(answered)

    def _on_list(self, response: Any) -> None:
        controllers = [
            Controller(c.name, c.state, tuple(c.claimed_interfaces)) for c in response.controller
        ]
        step = self._plan.step(controllers, self._wanted, self._status.obstacle(time.monotonic()))
        self.problem = step.problem
        self._free = self._wanted == FREEDRIVE and not step.problem
        if step.activate or step.deactivate:
            request = self._switch.srv_type.Request(
                activate_controllers=step.activate, deactivate_controllers=step.deactivate
            )
            request.strictness, request.timeout.sec = request.STRICT, SWITCH_TIMEOUT
            self._ask(self._switch, request, lambda _: None)  # the next list shows the result


class UrDriverBridge(Bridge):
    """The driver on the few topics that are not its own."""

    def __init__(self) -> None:
        super().__init__("ur_driver_bridge", "ur_driver")
        self.connect(UrDriver(self), RATE)
