"""What the tests of the two real back ends and of tags share."""

import math
import time
import warnings

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from std_srvs.srv import SetBool

from pnpf_ros.core.assets import asset
from pnpf_ros.core.rotations import compose, invert
from pnpf_ros.ros import topics
from pnpf_ros.ros.messages import pose_of
from pnpf_ros.ros.shell import CHANGES
from pnpf_ros.sim.tasks import turns_wound
from pnpf_ros.skill.model import load

KNOTTING = str(asset("models", "knotting.npz"))
SIM = topics.link("sim")


class Truth:
    """What the simulator, or a stand-in made of it, really does."""

    def __init__(self, ros):
        self.ros = ros
        self.states = ros.listen(JointState, SIM.joint_states)
        self.poses = ros.listen(PoseStamped, SIM.tcp_pose)
        self.boards = ros.listen(PoseStamped, topics.SIM_TASK_FRAME, CHANGES)
        self.phases = ros.listen(Float64, topics.PHASE)
        ros.until(lambda: self.states and self.poses and self.boards, "the simulator")

    @property
    def speed(self):
        return max(map(abs, self.states[-1][1].velocity))

    @property
    def board(self):
        return pose_of(self.boards[-1][1].pose)

    @property
    def tool(self):
        return pose_of(self.poses[-1][1].pose)

    @property
    def phase(self):
        return self.phases[-1][1].data if self.phases else 1.0

    def switch(self, service, on):
        assert self.ros.call(service, SetBool, data=on).success

    def repeat(self, topic, message, until):
        """Publish until it has had its effect."""
        self.ros.until(lambda: self.ros.publish(topic, message) or self.ros.spin(0.05) or until())

    def lift(self):
        """Move the tool 20 cm up by hand."""
        top = self.tool[2] + 0.2
        self.repeat(topics.SIM_PUSH, Twist(linear=Vector3(z=0.02)), lambda: self.tool[2] > top)

    def slide(self, percent):
        """Set the speed slider."""
        heard = self.ros.listen(Float64, SIM.speed_scaling)
        self.repeat(
            topics.SIM_SPEED_SLIDER,
            Float64(data=percent),
            lambda: heard and math.isclose(heard[-1][1].data, percent),
        )

    def until_still(self):
        self.states[:-1] = []
        self.ros.until(lambda: len(self.states) > 5 and self.speed < 1e-3, "the arm to stop")

    def assert_stays_still(self, seconds=0.5):
        self.until_still()
        self.states[:-1] = []
        self.ros.spin(seconds)
        assert len(self.states) > 1
        assert max(np.abs(state.velocity).max() for _, state in self.states) < 2e-3

    def start(self):
        """Call `start` until it is granted."""
        self.ros.until(
            lambda: self.ros.spin(0.05) or self.ros.call(topics.START).success, "a granted start"
        )

    def run_until(self, condition):
        """Start, and keep going. A busy machine may trip a timeout; only then, start again."""
        self.start()
        self.ros.fresh_status()
        deadline = time.monotonic() + 90
        while not condition():
            self.ros.until(lambda: condition() or self.ros.status["state"] == "stopped", timeout=90)
            if not condition():
                reason = self.ros.status["reason"]
                assert time.monotonic() < deadline and any(word in reason for word in _LATE), reason
                warnings.warn(f"restarted after: {reason}", stacklevel=1)
                self.start()
                self.ros.fresh_status()

    def finish(self, tolerance=0.002):
        """Run to the end, and check that the knot was tied."""
        self.run_until(lambda: self.ros.status.get("state") == "done")
        self.until_still()
        goal = compose(self.board, load(KNOTTING).goal.tolist())
        assert math.dist(self.tool[:3], goal[:3]) < tolerance
        path = np.array([compose(invert(self.board), pose_of(m.pose)) for _, m in self.poses])
        assert turns_wound(path[:, :3]) > 1.3


# Parts of the reasons that a missed deadline gives.
_LATE = (
    "0.1 s",
    "delayed",
    "held up",
    "not answering",
    "watchdog",
    "no longer advances",
    "interrupted",
    "not running",
)


def frame_argument(pose):
    return ",".join(map(str, pose))


def until_problem(ros, problems, text):
    """Wait until the newest message in `problems` holds `text`, or is empty if that is."""

    def found():
        return problems and (text in problems[-1][1].data if text else not problems[-1][1].data)

    ros.until(found, f"the problem {text!r}")
    return problems[-1][1].data


def listen_to_problems(ros, robot):
    return ros.listen(String, topics.link(robot).problem, CHANGES)
