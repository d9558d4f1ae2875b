"""What the nodes that record and train share: deep queues, Trigger services and a status."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import Trigger

from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros.shell import LATCHED, Shell

# For a node that wants every message of a stream, also after it was held up for seconds.
BACKLOG = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
_LEVELS = {
    "failed": DiagnosticStatus.ERROR,
    "unsaved": DiagnosticStatus.ERROR,
    "waiting": DiagnosticStatus.WARN,
}


def offer(node: Shell, service: str, act: Callable[[], str]) -> None:
    """Serve a Trigger. `act` returns the answer's message, or refuses with a `PnpfError`."""

    def answer(_: Any, response: Any) -> Any:
        try:
            response.success, response.message = True, act()
        except PnpfError as error:
            response.message = str(error)
        return response

    node.create_service(Trigger, service, answer)


class StatusLine:
    """Publishes a node's status when it changes, and logs each new state and reason."""

    def __init__(self, node: Shell, topic: str) -> None:
        self._node, self._sender = node, node.sender(DiagnosticStatus, topic, LATCHED)
        self._values: dict[str, object] = {}
        self.state = self.reason = ""

    def say(self, state: str, reason: str, **values: object) -> None:
        if (state, reason, values) == (self.state, self.reason, self._values):
            return
        if state == "failed":
            self._node.get_logger().error(f"{state}: {reason}")
        elif (state, reason) != (self.state, self.reason):
            self._node.get_logger().info(f"{state}: {reason}")
        self.state, self.reason, self._values = state, reason, values
        pairs = {"state": state, "reason": reason, **values}.items()
        self._sender.publish(
            DiagnosticStatus(
                level=_LEVELS.get(state, DiagnosticStatus.OK),
                name=self._node.get_fully_qualified_name(),
                message=f"{state}: {reason}",
                values=[KeyValue(key=key, value=str(value)) for key, value in pairs],
            )
        )
