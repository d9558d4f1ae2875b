"""The task frame and the obstacles, as messages and as a node's input."""

from collections.abc import Mapping
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message
from visualization_msgs.msg import Marker, MarkerArray

from pnpf_ros.arm.settings import ArmSettings
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.obstacles import MAX_OBSTACLES, Column, Obstacle, Sphere
from pnpf_ros.core.rotations import rotate
from pnpf_ros.ros import topics
from pnpf_ros.ros.messages import frame_in_base, pose_in_base
from pnpf_ros.ros.shell import CHANGES, RELIABLE, STREAM, Shell, take
from pnpf_ros.runtime.settings import SceneSettings

Obstacles = dict[tuple[str, int], Obstacle]  # by a marker's namespace and id


def markers_of(
    obstacles: Mapping[tuple[str, int], Obstacle], frame_id: str, stamp: Any = None
) -> MarkerArray:
    """A message that adds or moves each obstacle."""
    markers = []
    for (namespace, number), obstacle in obstacles.items():
        column = isinstance(obstacle, Column)
        marker = Marker(ns=namespace, id=number, type=Marker.CYLINDER if column else Marker.SPHERE)
        marker.header.frame_id = frame_id
        if stamp is not None:
            marker.header.stamp = stamp
        p, size, color = marker.pose.position, marker.scale, marker.color
        p.x, p.y, p.z = map(float, (*obstacle.center, 0.0)[:3])
        size.x = size.y = 2.0 * obstacle.radius
        size.z = 1.0 if column else size.x  # a column has no top; this is only for drawing
        color.r, color.g, color.b, color.a = 0.9, 0.4, 0.1, 0.5
        markers.append(marker)
    return MarkerArray(markers=markers)


def apply_markers(obstacles: Obstacles, message: MarkerArray, tf_prefix: str) -> Obstacles:
    """The obstacles in `base` after a message. Each stays until a marker deletes it."""
    after = dict(obstacles)
    for marker in message.markers:
        if marker.action == Marker.DELETEALL:
            after = {key: kept for key, kept in after.items() if marker.ns not in ("", key[0])}
        elif marker.action == Marker.DELETE:
            after.pop((marker.ns, marker.id), None)
        else:
            after[marker.ns, marker.id] = _obstacle(marker, tf_prefix)
    if len(after) > MAX_OBSTACLES:
        raise PnpfError(f"it makes {len(after)} obstacles, and the limit is {MAX_OBSTACLES}")
    return after


def _obstacle(marker: Marker, tf_prefix: str) -> Obstacle:
    p, radius = marker.pose.position, 0.5 * marker.scale.x
    x, y, z = rotate(frame_in_base(marker.header.frame_id, tf_prefix)[3:], (p.x, p.y, p.z))
    if marker.type == Marker.CYLINDER:
        return Column(center=(x, y), radius=radius)
    if marker.type == Marker.SPHERE:
        return Sphere(center=(x, y, z), radius=radius)
    raise PnpfError(f"marker {marker.id} is neither a CYLINDER nor a SPHERE")


def _every_qos(topic: str) -> tuple[Any, ...]:
    ours = topic in (topics.SIM_OBSTACLES, topics.SIM_TASK_FRAME)
    return (CHANGES,) if ours else (CHANGES, RELIABLE, STREAM)


class SceneInput:
    """Follows the task frame and the obstacles. Call `poll` from the node's timer.

    On the simulator without tags, its true scene counts as well, and its task frame serves until
    another is given.

    Attributes:
        frame: `T_base_task` (7,), or None while none is known.
        frame_time: When the frame last came on /pnpf/task_frame; None if it is fixed or simulated.
        obstacles: In `base`.
    """

    def __init__(self, node: Shell) -> None:
        arm, scene = node.settings(ArmSettings), node.settings(SceneSettings)
        self._prefix = arm.tf_prefix
        self.frame: Vector | None = scene.frame
        self.frame_time: float | None = None
        self.obstacles: tuple[Obstacle, ...] = ()
        self._markers: dict[str, Obstacles] = {}
        self._problems: dict[str, str] = {}
        sources = {topics.OBSTACLES: MarkerArray, topics.TASK_FRAME: PoseStamped}
        if arm.robot == "sim" and not scene.tags:
            sources |= {topics.SIM_OBSTACLES: MarkerArray, topics.SIM_TASK_FRAME: PoseStamped}
            self._problems[topics.SIM_OBSTACLES] = "the simulator's scene has not come yet"
        # No single QoS hears what was latched, loses nothing, and matches every publisher.
        self._inboxes = [
            (topic, kind, [node.inbox(kind, topic, qos, raw=True) for qos in _every_qos(topic)])
            for topic, kind in sources.items()
            if kind is MarkerArray or self.frame is None
        ]

    @property
    def problem(self) -> str:
        """What is wrong with the last message on one of the topics, or an empty string."""
        return next(iter(self._problems.values()), "")

    def forget_frame(self) -> None:
        """Drop a task frame that may have been meant for another arm."""
        if self.frame_time is not None:
            self.frame = None

    def poll(self, now: float) -> None:
        """Read what has arrived."""
        for topic, kind, inboxes in self._inboxes:
            arrived: list[bytes] = []
            for inbox in inboxes:
                arrived += [raw for raw in take(inbox) if raw not in arrived]
            for raw in arrived:
                try:
                    self._read(topic, deserialize_message(raw, kind), now)
                    self._problems.pop(topic, None)
                except PnpfError as error:
                    self._problems[topic] = f"the last message on {topic} is unusable: {error}"

    def _read(self, topic: str, message: Any, now: float) -> None:
        if topic == topics.TASK_FRAME:
            self.frame, self.frame_time = pose_in_base(message, self._prefix), now
        elif topic != topics.SIM_TASK_FRAME:
            self._markers[topic] = apply_markers(
                self._markers.get(topic, {}), message, self._prefix
            )
            self.obstacles = tuple(o for known in self._markers.values() for o in known.values())
        elif self.frame_time is None:
            self.frame = pose_in_base(message, self._prefix)
