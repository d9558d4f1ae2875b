"""Between obstacles and a `MarkerArray`.

The message is read from its bytes, since rclpy takes several ticks to decode 1,000 markers.
"""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

from visualization_msgs.msg import Marker, MarkerArray

from pnpf_ros.arm.ur import base_frames
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.obstacles import MAX_OBSTACLES, Column, Obstacle, Sphere
from pnpf_ros.core.rotations import rotate
from pnpf_ros.ros.messages import frame_in_base

Key = tuple[str, int]  # a marker's namespace and id
Obstacles = dict[Key, Obstacle]
DELETE, DELETEALL = Marker.DELETE, Marker.DELETEALL
CYLINDER, SPHERE = Marker.CYLINDER, Marker.SPHERE
MAX_MARKERS = 2 * MAX_OBSTACLES + 1  # in a message: enough to delete and replace every obstacle

_LITTLE_ENDIAN_CDR = b"\0\1"
_COUNT = struct.Struct("<I").unpack_from
_ID_TYPE_ACTION = struct.Struct("<3i").unpack_from
_PLACE = struct.Struct("<3d32xd")  # pose.position, and scale.x
_POSE_TO_POINTS = 108  # bytes: pose, scale, color, lifetime and frame_locked
# From `colors` to `mesh_file`, the sequences and strings: the bytes before each, and of an item.
_UNUSED = ((0, 16), (0, 1), (8, 1), (0, 1), (0, 1), (0, 8), (0, 1), (0, 1), (0, 1), (0, 1))


def markers_of(obstacles: Mapping[Key, Obstacle], frame_id: str, stamp: Any = None) -> MarkerArray:
    """A message that adds or moves each obstacle."""
    markers = []
    for (namespace, number), obstacle in obstacles.items():
        column = isinstance(obstacle, Column)
        marker = Marker(ns=namespace, id=number, type=CYLINDER if column else SPHERE)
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


def changes_in(data: bytes, tf_prefix: str) -> Iterator[tuple[Key, int, Obstacle | str | None]]:
    """Each marker's key and action; and if it adds, the obstacle in `base`, or why it is none."""
    turns = {name: pose[3:] for name, pose in base_frames(tf_prefix).items()}
    for key, action, frame_id, kind, (x, y, z, diameter) in _markers(data):
        change: Obstacle | str | None = None
        if action != DELETE and action != DELETEALL:
            try:
                turn = turns.get(frame_id) or frame_in_base(frame_id, tf_prefix)[3:]
                center = rotate(turn, (x, y, z))
                if kind == CYLINDER:
                    change = Column(tuple(center[:2]), 0.5 * diameter)
                elif kind == SPHERE:
                    change = Sphere(tuple(center), 0.5 * diameter)
                else:
                    change = "it is neither a CYLINDER nor a SPHERE"
            except PnpfError as error:
                change = str(error)
        yield key, action, change


def _markers(data: bytes) -> Iterator[tuple[Key, int, str, int, tuple[float, ...]]]:
    """Walk the fields. A number starts at a multiple of its size, counted from byte 4."""
    if not data.startswith(_LITTLE_ENDIAN_CDR):
        raise PnpfError("it is not in little-endian CDR")
    try:
        (count,), at = _COUNT(data, 4), 8
        if count > MAX_MARKERS:
            raise PnpfError(f"it has {count} markers, and the limit is {MAX_OBSTACLES} obstacles")
        for _ in range(count):
            frame_id, at = _string(data, at + 8)  # after the stamp
            namespace, at = _string(data, at)
            number, kind, action = _ID_TYPE_ACTION(data, at)
            at = (at + 12) | 4
            yield (namespace, number), action, frame_id, kind, _PLACE.unpack_from(data, at)
            at += _POSE_TO_POINTS
            (points,) = _COUNT(data, at)
            at = ((at + 4) | 4) + 24 * points if points else at + 4
            for before, size in _UNUSED:
                at = ((at + 3) & ~3) + before
                at += 4 + size * _COUNT(data, at)[0]
            at = (at + 4) & ~3  # past a last, one-byte flag
    except struct.error as error:
        raise PnpfError("it is cut short") from error


def _string(data: bytes, at: int) -> tuple[str, int]:
    """The string that starts here, and where the next field does."""
    end = at + 4 + _COUNT(data, at)[0]
    return data[at + 4 : end - 1].decode(errors="replace"), (end + 3) & ~3
