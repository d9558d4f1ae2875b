"""The recent transforms of `/tf`. It stands in for tf2_ros, which has no wheel."""

import math
from collections import deque

from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.rotations import IDENTITY_POSE, QUATERNION_TOLERANCE, compose, invert

HISTORY = 256  # transforms a frame: half a second at 500 Hz, which outlasts a detector's delay


class FrameTree:
    """Each frame's parent, and its latest poses in that parent."""

    def __init__(self) -> None:
        self._edges: dict[str, tuple[str, deque[tuple[float, Vector]]]] = {}

    def add(self, parent: str, child: str, stamp: float, T_parent_child: Vector) -> bool:
        """Store one transform (7,). Returns false for one that is no pose, which tf2 drops too."""
        length = math.hypot(*T_parent_child[3:])
        if not (abs(length - 1.0) <= QUATERNION_TOLERANCE and math.isfinite(sum(T_parent_child))):
            return False
        if child not in self._edges or self._edges[child][0] != parent:
            self._edges[child] = (parent, deque(maxlen=HISTORY))
        pose = (*T_parent_child[:3], *(part / length for part in T_parent_child[3:]))
        self._edges[child][1].appendleft((stamp, pose))
        return True

    def lookup(self, target: str, source: str, stamp: float) -> Vector | None:
        """`T_target_source` (7,) nearest in time to `stamp`, or None if no chain joins them."""
        above_target = self._ancestors(target, stamp)
        for frame, T_frame_source in self._ancestors(source, stamp).items():
            if frame in above_target:
                return compose(invert(above_target[frame]), T_frame_source)
        return None

    def _ancestors(self, frame: str, stamp: float) -> dict[str, Vector]:
        """The pose of `frame` in itself and in each frame above it."""
        poses: dict[str, Vector] = {frame: IDENTITY_POSE}
        while frame in self._edges and self._edges[frame][0] not in poses:  # a loop ends the walk
            parent, history = self._edges[frame]
            _, T_parent_frame = min(history, key=lambda entry: abs(entry[0] - stamp))
            poses[parent] = compose(T_parent_frame, poses[frame])
            frame = parent
        return poses
