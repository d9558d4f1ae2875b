"""The node /pnpf/rtde_bridge: a UR arm through ur_rtde, on the topics of every back end."""

import math
import sys
import time
from typing import Any

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Float64MultiArray, UInt8

from pnpf_ros.arm.settings import ArmSettings
from pnpf_ros.arm.ur import STILL
from pnpf_ros.backends.rtde_link import Reading, RtdeLink
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import SettingError
from pnpf_ros.ros.backends.bridge import GUIDING, Bridge
from pnpf_ros.ros.messages import joint_state, pose_stamped
from pnpf_ros.ros.settings import BridgeSettings
from pnpf_ros.ros.shell import LATCHED, serve, take
from pnpf_ros.runtime.settings import TIMEOUT


class RtdeBridge(Bridge):
    """One timer does everything, so the robot's watchdog is fed only while all of it works."""

    urgent = True

    def __init__(self) -> None:
        super().__init__("rtde")
        self._prefix = self.settings(ArmSettings).tf_prefix
        settings = self.settings(BridgeSettings)
        if not settings.robot_ip:
            raise SettingError("it needs the parameter robot_ip")
        self._robot = RtdeLink(settings.robot_ip)
        self._commands = self.inbox(Float64MultiArray, self.link.commands)
        self._command: Vector = STILL
        self._commanded = -math.inf
        self._joints = self.sender(JointState, self.link.joint_states)
        self._tcp = self.sender(PoseStamped, self.link.tcp_pose)
        self._scaling = self.sender(Float64, self.link.speed_scaling)
        self._running = self.sender(Bool, self.link.program_running, LATCHED)
        self._safety = self.sender(UInt8, self.link.safety_mode, LATCHED)
        self._latched: dict[Any, Any] = {}
        self.create_timer(1.0 / settings.rtde_rate, self._tick)

    def close(self) -> None:
        """Stop the arm, and end our script on the robot."""
        self._robot.release()

    def _tick(self) -> None:
        if reading := self._robot.read():
            self._publish(reading)
        now = time.monotonic()
        for message in take(self._commands):
            self._command, self._commanded = message.data.tolist(), now
        guiding = self.guiding_wanted()
        if guiding:
            self._robot.guide()
        elif self.driving_wanted():
            self._robot.drive(self._command if now - self._commanded <= TIMEOUT else None)
        else:
            self._robot.release()
        self.report(self._robot.problem or (GUIDING if guiding else ""))
        self._on_change(self._running, self._robot.running)

    def _publish(self, reading: Reading) -> None:
        stamp = self.get_clock().now().to_msg()
        self._on_change(self._safety, reading.safety_mode)
        self._scaling.publish(Float64(data=reading.speed_scaling))
        self._tcp.publish(pose_stamped(reading.T_base_tcp, f"{self._prefix}base", stamp))
        self._joints.publish(
            joint_state(reading.positions, reading.velocities, self._prefix, stamp)
        )

    def _on_change(self, publisher: Any, value: bool | int) -> None:
        if self._latched.get(publisher) != value:
            self._latched[publisher] = value
            publisher.publish(publisher.msg_type(data=value))


def main() -> int:
    """Run the node."""
    return serve(RtdeBridge)


if __name__ == "__main__":
    sys.exit(main())
