"""The recorder node: keeps the arm in hand-guiding mode and records demonstrations."""

import contextlib
import math
import time
from array import array

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String, UInt8
from std_srvs.srv import Trigger

from pnpf_ros.arm.kinematics import Kinematics
from pnpf_ros.arm.settings import ArmSettings
from pnpf_ros.arm.ur import SAFETY_STOPS, STILL
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.rotations import IDENTITY_POSE, compose, invert
from pnpf_ros.recordings.takes import COLUMNS, Takes
from pnpf_ros.ros import topics
from pnpf_ros.ros.backends.bridge import GUIDING, GUIDING_ENDED
from pnpf_ros.ros.messages import joints_of, pose_in_base, seconds
from pnpf_ros.ros.perception.scene import SceneInput
from pnpf_ros.ros.settings import DataSettings, GuideSettings
from pnpf_ros.ros.shell import BACKLOG, CHANGES, Shell, take
from pnpf_ros.ros.teaching.status_line import StatusLine
from pnpf_ros.runtime.inputs import compare_tcp
from pnpf_ros.runtime.settings import RunSettings, SceneSettings
from pnpf_ros.runtime.watches import JointWatch

PERIOD = 0.05  # s between ticks; each takes every joint state that has come
MAX_HOLE = 1.0  # s without a joint state that spoils a demonstration
MAX_DURATION = 3600.0  # s, so that a forgotten recording cannot fill the memory
AT_REST = 0.002  # rad a tick: only then do the joints and the TCP pose belong together
_KEPT = "{}. The demonstration is kept: mend that or change the folder, and stop again"


class Recorder(Shell):
    """Its state is `waiting` (with what for), `ready`, `recording` or `unsaved`.

    It commands no motion. An `unsaved` demonstration is held until it is saved or discarded.
    """

    def __init__(self) -> None:
        super().__init__("recorder")
        arm = self.settings(ArmSettings)
        self._kinematics, self._link = Kinematics(arm), topics.link(arm.robot)
        self._scene = SceneInput(self)
        self._needs_frame = arm.robot == "sim" or self.settings(SceneSettings).tags
        self._freedrive = self.settings(GuideSettings).freedrive
        self._takes = Takes(self.settings(DataSettings, data=self._use).data)
        self._inboxes = {
            "safety": self.inbox(UInt8, self._link.safety_mode, CHANGES),
            "arm": self.inbox(String, self._link.problem, CHANGES),
            "tags": self.inbox(String, topics.TAGS_PROBLEM, CHANGES),
        }
        self._heard: dict[str, str] = dict.fromkeys(self._inboxes, "")
        self._joint_states = self.inbox(JointState, self._link.joint_states, BACKLOG)
        self._tcp_poses = self.inbox(PoseStamped, self._link.tcp_pose)
        self._keep_alive = self.sender(Bool, self._link.freedrive)
        self._guiding = self._freedrive
        self._watch = JointWatch(self._kinematics.ur.top_speeds)
        self._joint_problem = self._tcp_problem = ""
        self._joints: Vector = STILL
        self._rows: array[float] | None = None  # the demonstration under way, as in COLUMNS
        self._frame, self._news, self._began = "", "", 0.0
        self._count = self._takes.count
        self._status = StatusLine(self, topics.RECORD_STATUS)
        self.offer(Trigger, topics.RECORD_START, self._start)
        self.offer(Trigger, topics.RECORD_STOP, self._stop)
        self.offer(Trigger, topics.RECORD_DISCARD, self._discard)
        self.create_timer(PERIOD, self._tick)

    def close(self) -> None:
        if self._freedrive:
            self.last_word(self._keep_alive, Bool(data=False))
        self._interrupt("the recorder was ended")
        self._takes.close()

    def _use(self, folder: str) -> None:
        self._takes.use(folder)
        self._count = self._takes.count

    def _start(self) -> str:
        if self._takes.unsaved:
            raise PnpfError(self._news)
        if self._rows is not None:
            raise PnpfError("a demonstration is being recorded already")
        if self._freedrive and not self._guiding and not self._heard["safety"]:
            self._guiding = True
            raise PnpfError("hand-guiding is on again: bring the arm to the start, then start anew")
        self._tick()
        if problem := self._problem() or self._tcp_problem:
            raise PnpfError(problem)
        self._rows, self._frame = array("d"), "task" if self._scene.frame else "base"
        self._news = f"demonstration {self._count + 1}, in the frame {self._frame}"
        return f"recording {self._news}"

    def _stop(self) -> str:
        self._tick()
        if unsaved := self._takes.unsaved:
            return self._save("set aside as" if unsaved.discarded else "saved", unsaved.discarded)
        if self._rows is None:
            raise PnpfError(self._news or "nothing is being recorded")
        return self._save("saved", discarded=False)

    def _discard(self) -> str:
        if self._rows is None and not self._takes.unsaved:
            self._news = f"discarded, as {self._takes.discard_last()}"
            self._count = self._takes.count
            return self._news
        try:
            self._save("discarded, as", discarded=True)
        except PnpfError as error:
            self._takes.unsaved, self._news = None, f"discarded for good: {error.__cause__}"
        return self._news

    def _save(self, verdict: str, discarded: bool) -> str:
        """End the demonstration under way and write it, or write the one that is unsaved."""
        if unsaved := self._takes.unsaved:
            rows = unsaved.rows
        else:
            rows, self._rows = np.array(self._rows).reshape(-1, len(COLUMNS)), None
        try:
            path = self._takes.save(rows, self._frame, discarded)
        except PnpfError as error:
            self._news = _KEPT.format(error) if self._takes.unsaved else str(error)
            raise PnpfError(self._news) from error
        self._news, self._count = f"{verdict} {path} ({rows[-1, 0]:.1f} s)", self._takes.count
        return self._news

    def _interrupt(self, cause: str) -> None:
        if self._rows is not None:
            with contextlib.suppress(PnpfError):  # the news tells
                self._save("set aside as", discarded=True)
            self._news = f"recording was interrupted ({cause}); {self._news}"
            self.get_logger().warning(self._news)

    def _tick(self) -> None:
        now = time.monotonic()
        self._scene.poll(now)
        for name, inbox in self._inboxes.items():
            for message in take(inbox):
                text = SAFETY_STOPS.get(message.data, "") if name == "safety" else message.data
                self._heard[name] = text
                if (name == "safety" and text) or text == GUIDING_ENDED:
                    self._guiding = False  # the arm must not go limp unasked when it is cleared
        self._read_joints(now)
        if self._freedrive:
            self._keep_alive.publish(Bool(data=self._guiding))
        if problem := self._problem():
            self._interrupt(problem)
        elif self._rows and self._rows[-len(COLUMNS)] > MAX_DURATION:
            self._interrupt("it has lasted an hour")
        if self._takes.unsaved:
            state, reason = "unsaved", self._news
        elif problem := problem or (self._tcp_problem if self._rows is None else ""):
            state, reason = "waiting", problem
        else:
            hint = "guide the arm by hand" if self._freedrive else "only listening to the arm"
            state, reason = "ready" if self._rows is None else "recording", self._news or hint
        self._status.say(state, reason, folder=self._takes.folder, demonstrations=self._count)

    def _read_joints(self, now: float) -> None:
        joints = None
        T_frame_base = invert((self._frame == "task" and self._scene.frame) or IDENTITY_POSE)
        for message in take(self._joint_states):
            try:
                latest = joints_of(message, self._kinematics.joint_names)
            except PnpfError as error:  # a gripper's message, or the wrong tf_prefix
                self._joint_problem = f": {error}"
                continue
            stamp = seconds(message.header.stamp) or now
            self._watch.update(latest, seconds(message.header.stamp), now)
            if self._watch.joints is not latest:  # the arm cannot have got there
                continue
            joints = latest
            if self._rows is not None:
                self._began = self._began if self._rows else stamp
                pose = compose(T_frame_base, self._kinematics.pose(joints))
                self._rows.extend((stamp - self._began, *pose, *joints))
        if joints:
            if math.dist(joints, self._joints) < AT_REST:
                self._check_tcp(joints)
            self._joints = joints

    def _check_tcp(self, joints: Vector) -> None:
        """Poses recorded for the wrong arm or tool would lead the right one astray."""
        for message in take(self._tcp_poses):
            with contextlib.suppress(PnpfError):
                theirs = pose_in_base(message, self._kinematics.arm.tf_prefix)
                ours = self._kinematics.pose(joints)
                self._tcp_problem = compare_tcp(ours, theirs, RunSettings.max_tcp_error)

    def _problem(self) -> str:
        """What stands in the way of recording, or an empty string."""
        arm, now = self._heard["arm"], time.monotonic()
        if self._watch.erratic(now):
            return f"the joints on {self._link.joint_states} jump: look for a second publisher"
        if now - self._watch.time > MAX_HOLE:
            cause = self._joint_problem or (f": {arm}" if arm not in ("", GUIDING) else "")
            return f"no joint states on {self._link.joint_states}{cause}"
        if self._heard["safety"]:
            return f"the arm is in {self._heard['safety']}"
        if self._freedrive and not self._guiding:
            return "hand-guiding ended with a pause or a stop; start turns it on again"
        if self._freedrive and arm != GUIDING and self._kinematics.arm.robot != "sim":
            return arm or "hand-guiding has not begun"
        if self._needs_frame and not self._scene.frame:
            return self._heard["tags"] or f"no task frame has come on {topics.TASK_FRAME}"
        return self._scene.problem
