"""What the bridges to a real arm share."""

import math
import time

from std_msgs.msg import Bool, String

from pnpf_ros.ros import topics
from pnpf_ros.ros.shell import LATCHED, Shell, take

KEEP_ALIVE = 1.0  # s that hand-guiding outlasts its last request, as in the UR driver
GUIDING = "the arm is being guided by hand"


class Bridge(Shell):
    """Knows what the other nodes want of the arm, and tells them what stands in the way."""

    def __init__(self, robot: str) -> None:
        super().__init__(f"{robot}_bridge")
        self.link = topics.link(robot)
        self._freedrive = self.inbox(Bool, self.link.freedrive)
        self._guide_until = -math.inf
        self._problems = self.sender(String, self.link.problem, LATCHED)
        self._problem: str | None = None

    def guiding_wanted(self) -> bool:
        """Whether somebody keeps asking for hand-guiding."""
        for message in take(self._freedrive):
            self._guide_until = time.monotonic() + KEEP_ALIVE if message.data else -math.inf
        return time.monotonic() < self._guide_until

    def driving_wanted(self) -> bool:
        """Whether any node may command the arm. If none does, the arm is left to its owner."""
        return bool(self.count_publishers(self.link.commands))

    def report(self, problem: str) -> None:
        """Say why the arm cannot be driven, or with an empty string that it can."""
        if problem != self._problem:
            self._problem = problem
            self._problems.publish(String(data=problem))
            self.get_logger().info(problem or "the arm is ready")
