"""The `/tf` tree of a bag, and poses looked up along its chains."""

from array import array
from typing import Any

import numpy as np

from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import DemonstrationError
from pnpf_ros.recordings.bagfile import TF, Bag

MAX_AGE = 0.5  # s from a time to the nearest transform, beyond which the pose is unknown


def pose_numbers(position: Any, orientation: Any) -> tuple[float, ...]:
    """A message's position and quaternion as a pose (7,)."""
    p, q = position, orientation
    return (p.x, p.y, p.z, q.x, q.y, q.z, q.w)


class Tree:
    """Every transform of a bag. Times are stamps in seconds."""

    def __init__(self, bag: Bag) -> None:
        self._parents: dict[str, set[str]] = {}
        self._static: dict[str, tuple[float, ...]] = {}
        self._moving: dict[str, array[float]] = {}
        topics = [topic for topic, kind in bag.types.items() if kind == TF]
        for topic, _, data in bag.raw(topics):
            for link in bag.decode(topic, data).transforms:
                child = link.child_frame_id.lstrip("/")
                self._parents.setdefault(child, set()).add(link.header.frame_id.lstrip("/"))
                pose = pose_numbers(link.transform.translation, link.transform.rotation)
                if topic.endswith("tf_static"):
                    self._static[child] = pose
                else:
                    rows = self._moving.setdefault(child, array("d"))
                    rows.extend((link.header.stamp.sec + link.header.stamp.nanosec * 1e-9, *pose))

    @property
    def frames(self) -> list[str]:
        """The names of all frames."""
        return sorted(set(self._parents).union(*self._parents.values()))

    def times(self, frame: str, tool: str) -> Array:
        """(N,) the stamps of the most often published link between two frames."""
        up, down = self._chain(frame, tool)
        links = [self._rows(child)[:, 0] for child in up + down if child in self._moving]
        if not links:
            raise DemonstrationError(f"{tool} never moves in {frame}: every link is static")
        return max(links, key=len)

    def lookup(self, frame: str, tool: str, times: Array) -> tuple[Array, Any]:
        """`T_frame_tool` (N, 7) at `times`, and an (N,) mask of where every link is known."""
        known = np.ones(len(times), dtype=bool)
        halves = []
        for children in self._chain(frame, tool):
            pose: Any = np.tile(rotations.IDENTITY_POSE, (len(times), 1)).T
            for child in children:
                pose = rotations.compose(self._link(child, times, known), pose)
            halves.append(pose)
        return np.column_stack(rotations.compose(rotations.invert(halves[0]), halves[1])), known

    def _chain(self, frame: str, tool: str) -> tuple[list[str], list[str]]:
        """The frames from each end up to their common ancestor, which is left out."""
        up, down = self._ancestry(frame), self._ancestry(tool)
        if up[-1] != down[-1]:
            raise DemonstrationError(
                f"no /tf chain joins {frame} (under {up[-1]}) and {tool} (under {down[-1]}). "
                "Was /tf_static recorded, and is the bag's first file there?"
            )
        return [f for f in up if f not in down], [f for f in down if f not in up]

    def _ancestry(self, frame: str) -> list[str]:
        if frame not in self.frames:
            raise DemonstrationError(f"/tf has no frame {frame}; it has {', '.join(self.frames)}")
        line = [frame]
        while parents := self._parents.get(line[-1]):
            if len(parents) > 1 or parents & set(line):
                raise DemonstrationError(
                    f"/tf is no tree: {line[-1]} is a child of {', '.join(sorted(parents))}"
                )
            line += parents
        return line

    def _rows(self, child: str) -> Array:
        return np.frombuffer(self._moving[child]).reshape(-1, 8)

    def _link(self, child: str, times: Array, known: Any) -> Any:
        """The child's pose in its parent, as 7 components. Clears `known` far from any sample."""
        if child not in self._moving:
            return self._static[child]
        rows = self._rows(child)
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        stamps, q = rows[:, 0], rows[:, 4:]
        q[1:] *= np.cumprod(np.where((q[1:] * q[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
        if np.ptp(rows[:, 1:], axis=0).any():  # a constant link may be published slowly
            after = np.searchsorted(stamps, times).clip(0, len(stamps) - 1)
            nearest = np.minimum(abs(stamps[after] - times), abs(stamps[after - 1] - times))
            known &= (nearest <= MAX_AGE) & (times >= stamps[0]) & (times <= stamps[-1])
        pose = np.array([np.interp(times, stamps, column) for column in rows[:, 1:].T])
        # Blending shortens a quaternion; a length that was wrong in the bag stays wrong.
        length = np.interp(times, stamps, np.linalg.norm(q, axis=1))
        pose[3:] *= length / np.maximum(np.linalg.norm(pose[3:], axis=0), 1e-9)
        return pose
