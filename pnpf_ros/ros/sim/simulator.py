"""The simulator: a UR arm and its table, behind topics like the driver's but with other names."""

import math
import sys
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, Twist
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Float64MultiArray, String, UInt8
from std_srvs.srv import SetBool
from visualization_msgs.msg import Marker, MarkerArray

from pnpf_ros.arm.kinematics import Kinematics
from pnpf_ros.arm.settings import ArmSettings
from pnpf_ros.arm.ur import NORMAL, PROTECTIVE_STOP
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros import topics
from pnpf_ros.ros.messages import joint_state, pose_in_base, pose_stamped
from pnpf_ros.ros.perception.scene import Obstacles, apply_markers, markers_of
from pnpf_ros.ros.settings import SimulatorSettings
from pnpf_ros.ros.shell import LATCHED, NEWEST, RELIABLE, Shell, serve, take
from pnpf_ros.runtime.settings import SceneSettings, TaskSettings
from pnpf_ros.sim.arm import SimulatedArm
from pnpf_ros.sim.placement import cubes_on, set_up
from pnpf_ros.skill.model import load

FREEDRIVE_TIMEOUT = 1.0  # s without a keep-alive, as in the driver
SLOW_PERIOD = 0.015  # s between reading the disturbances, and sending all but the joints


class Simulator(Shell):
    """Moves `arm` in `tick`, and lets anyone disturb it over the topics in `topics.SIM_*`."""

    urgent, real_time = True, 25
    linger = 0.4

    def __init__(self, name: str = "simulator") -> None:
        super().__init__(name)
        arm, self._sim = self.settings(ArmSettings), self.settings(SimulatorSettings)
        model, self._given = self.settings(TaskSettings).model, self.settings(SceneSettings).frame
        self._prefix, self._base, link = arm.tf_prefix, arm.tf_prefix + "base", topics.link("sim")
        self._states = self.sender(JointState, link.joint_states)
        self._poses = self.sender(PoseStamped, link.tcp_pose)
        self._scalings = self.sender(Float64, link.speed_scaling)
        self._running = self.sender(Bool, link.program_running, LATCHED)
        self._safety = self.sender(UInt8, link.safety_mode, LATCHED)
        self._frames = self.sender(PoseStamped, topics.SIM_TASK_FRAME, LATCHED)
        self._markers = self.sender(MarkerArray, topics.SIM_OBSTACLES, LATCHED)
        self._driven, self._was_driven = self.sender(Bool, topics.SIM_DRIVEN), False
        self._commands = self.inbox(Float64MultiArray, link.commands, NEWEST)
        handlers: list[tuple[type, str, Callable[[Any], None]]] = [
            (Bool, link.freedrive, self._on_freedrive),
            (Twist, topics.SIM_PUSH, self._on_push),
            (
                PoseStamped,
                topics.SIM_GUIDE,
                lambda m: self.arm.guide(pose_in_base(m, self._prefix)),
            ),
            (PoseStamped, topics.SIM_MOVE_BOARD, self._on_board),
            (MarkerArray, topics.SIM_MOVE_OBSTACLES, self._on_obstacles),
            (Float64, topics.SIM_SPEED_SLIDER, self._on_slider),
            (String, topics.SIM_MODEL, self._on_model),
        ]
        self._handlers = [(self.inbox(kind, topic, RELIABLE), on) for kind, topic, on in handlers]
        self.create_service(SetBool, topics.SIM_PROTECTIVE_STOP, self._on_protective_stop)
        kinematics = Kinematics(arm)
        self._board, joints = set_up(
            load(model) if model else None, kinematics, self._given, self._sim.start_offset
        )
        self.arm = SimulatedArm(
            kinematics, joints, self._sim.sim_lag, self._sim.sim_noise, self._sim.sim_seed
        )
        self._obstacles = self._cubes()
        self._time, self._slow_time, self._freedrive_until = math.inf, -math.inf, math.inf
        self._reported: tuple[bool, int] | None = None
        self._show_scene()
        self._problems, self._commanded = self.sender(String, link.problem, LATCHED), False
        self.create_timer(1.0 / self._sim.sim_rate, self.tick)

    def tick(self) -> None:
        """Advance the arm to the present, and report it."""
        clock = self.get_clock().now()
        now, stamp = 1e-9 * clock.nanoseconds, clock.to_msg()
        self.arm.advance(now - self._time)
        self._time = now
        for message in take(self._commands):
            self.arm.command(message.data)
            if not self._commanded:  # ready, now that commands are known to get here
                self._commanded = True
                self._problems.publish(String())
        if self.arm.driven != self._was_driven:
            self._was_driven = self.arm.driven
            self._driven.publish(Bool(data=self._was_driven))
        joints, velocities = self.arm.measure()
        self._states.publish(joint_state(joints, velocities, self._prefix, stamp))
        if self._reported != (state := (self.arm.program_running, self.arm.safety_mode)):
            self._reported = state
            self._running.publish(Bool(data=state[0]))
            self._safety.publish(UInt8(data=state[1]))
        if not 0.0 <= now - self._slow_time < SLOW_PERIOD:
            self._slow_time = now
            self._poses.publish(pose_stamped(self.arm.kinematics.pose(joints), self._base, stamp))
            self._scalings.publish(Float64(data=100.0 * self.arm.speed_scaling))
            self._disturb()

    def _disturb(self) -> None:
        for inbox, handle in self._handlers:
            for message in take(inbox):
                try:
                    handle(message)
                except PnpfError as error:
                    self.get_logger().error(f"ignored a message on {inbox.topic_name}: {error}")
        if self._time > self._freedrive_until:
            self._on_freedrive(Bool(data=False))

    def _on_freedrive(self, message: Bool) -> None:
        self.arm.freedrive = message.data
        self._freedrive_until = self._time + FREEDRIVE_TIMEOUT if message.data else math.inf

    def _on_push(self, message: Twist) -> None:
        offset = [value for v in (message.linear, message.angular) for value in (v.x, v.y, v.z)]
        if not (math.hypot(*offset[:3]) <= 2.0 and math.hypot(*offset[3:]) <= math.tau):
            raise PnpfError("a push is at most 2 m and one turn")
        self.arm.push(offset)

    def _on_slider(self, message: Float64) -> None:
        if not 0.0 <= message.data <= 100.0:
            raise PnpfError(f"the slider goes from 0 to 100, not to {message.data}")
        self.arm.speed_scaling = 0.01 * message.data

    def _on_protective_stop(self, request: Any, response: Any) -> Any:
        self.arm.safety_mode = PROTECTIVE_STOP if request.data else NORMAL
        response.success = True
        return response

    def _on_board(self, message: PoseStamped) -> None:
        before, self._board = self._cubes(), pose_in_base(message, self._prefix)
        for key, cube in self._cubes().items():
            if self._obstacles.get(key) == before[key]:  # it rides on the board, unless moved
                self._obstacles[key] = cube
        self._show_scene()

    def _on_obstacles(self, message: MarkerArray) -> None:
        self._obstacles = apply_markers(self._obstacles, message, self._prefix)
        self._show_scene()

    def _on_model(self, message: String) -> None:
        """Set the scene for the new task, unless it lies on the board as the last one did."""
        model = load(message.data)
        if model.frame != "task":
            self._board, joints = set_up(model, self.arm.kinematics, self._given)
            self.arm.joints[:], self._obstacles = joints, {}
            self._show_scene()

    def _cubes(self) -> Obstacles:
        return {("cubes", i): cube for i, cube in enumerate(cubes_on(self._board, self._sim.cubes))}

    def _show_scene(self) -> None:
        stamp = self.get_clock().now().to_msg()
        self._frames.publish(pose_stamped(self._board, self._base, stamp))
        markers = markers_of(self._obstacles, self._base, stamp).markers
        self._markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers]))


def main() -> int:
    return serve(Simulator)


if __name__ == "__main__":
    sys.exit(main())
