"""The node /pnpf/ur_driver_bridge: switches the UR driver's controllers, and relays its safety.

Commands and joint states do not pass through it, so it may be slow without endangering a stop.
"""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

from std_msgs.msg import Bool, UInt8

from pnpf_ros.arm.settings import ArmSettings
from pnpf_ros.backends.driver_switch import FREEDRIVE, VELOCITY, Controller, DriverSwitch
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros.backends.bridge import GUIDING, Bridge
from pnpf_ros.ros.shell import CHANGES, LATCHED, serve, take

LIST = "/controller_manager/list_controllers"
SWITCH = "/controller_manager/switch_controller"
SAFETY_MODE = "/io_and_status_controller/safety_mode"
ENABLE_FREEDRIVE = f"/{FREEDRIVE}/enable_freedrive_mode"
PERIOD = 0.2  # s; the freedrive controller wants its keep-alive at 2 Hz or more
PATIENCE = 3.0  # s for the controller manager to answer


class UrDriverBridge(Bridge):
    """Polls the controller manager, with one request under way at a time."""

    def __init__(self) -> None:
        try:
            from controller_manager_msgs.srv import ListControllers, SwitchController
            from ur_dashboard_msgs.msg import SafetyMode
        except ImportError as error:
            raise PnpfError(
                f"{error}. robot:=ur_driver needs a sourced ROS 2 with ur_robot_driver installed"
            ) from error
        super().__init__("ur_driver")
        self._plan = DriverSwitch(self.settings(ArmSettings).tf_prefix)
        self._list: Any = self.create_client(ListControllers, LIST)
        self._switch: Any = self.create_client(SwitchController, SWITCH)
        self._pending: Any = None
        self._deadline = math.inf
        self._running = self.inbox(Bool, self.link.program_running, CHANGES)
        self._program_runs = False
        self._wanted = ""
        self._enable = self.sender(Bool, ENABLE_FREEDRIVE)
        safety = self.sender(UInt8, self.link.safety_mode, LATCHED)
        self.create_subscription(
            SafetyMode, SAFETY_MODE, lambda m: safety.publish(UInt8(data=m.mode)), CHANGES
        )
        self.create_timer(PERIOD, self._tick)

    def close(self) -> None:
        """End hand-guiding now, rather than when the keep-alive runs out."""
        if self._wanted == FREEDRIVE:
            self._enable.publish(Bool(data=False))

    def _tick(self) -> None:
        for message in take(self._running):
            self._program_runs = message.data
        guiding = self.guiding_wanted()
        if guiding or self._wanted == FREEDRIVE:
            self._enable.publish(Bool(data=guiding))
        self._wanted = FREEDRIVE if guiding else VELOCITY if self.driving_wanted() else ""

        if self._pending is not None and time.monotonic() < self._deadline:
            return
        if self._pending is None and all(c.service_is_ready() for c in (self._list, self._switch)):
            self._ask(self._list, self._list.srv_type.Request(), self._on_list)
            return
        if self._pending is not None:
            client, future = self._pending
            client.remove_pending_request(future)
        self._pending, self._plan = None, DriverSwitch(self._plan.tf_prefix)
        self.report("/controller_manager does not answer; launch ur_robot_driver in this domain")

    def _ask(self, client: Any, request: Any, then: Callable[[Any], None]) -> None:
        def answered(future: Any) -> None:
            self._pending = None
            then(future.result())

        future = client.call_async(request)
        self._pending, self._deadline = (client, future), time.monotonic() + PATIENCE
        future.add_done_callback(answered)

    def _on_list(self, response: Any) -> None:
        controllers = [
            Controller(c.name, c.state, tuple(c.claimed_interfaces)) for c in response.controller
        ]
        step = self._plan.step(controllers, self._wanted, self._program_runs)
        self.report(step.problem or (GUIDING if self._wanted == FREEDRIVE else ""))
        if step.activate or step.deactivate:
            request = self._switch.srv_type.Request(
                activate_controllers=step.activate, deactivate_controllers=step.deactivate
            )
            request.strictness, request.timeout.sec = request.STRICT, 2
            self._ask(self._switch, request, lambda _: None)  # the next list shows the result


def main() -> int:
    """Run the node."""
    return serve(UrDriverBridge)


if __name__ == "__main__":
    sys.exit(main())
