"""From tag sightings on `/tf` to the task frame and the obstacles, in the arm's `base`."""

import math

from pnpf_ros.arm.settings import ArmSettings
from pnpf_ros.arm.ur import UR_MODELS, base_frames
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.obstacles import Column, Sphere
from pnpf_ros.core.rotations import compose
from pnpf_ros.perception.frame_tree import FrameTree
from pnpf_ros.perception.tag_filter import TagFilter
from pnpf_ros.perception.tag_map import TagMap

SIMULATED_CAMERA = "pnpf_simulated_camera"
HIDDEN = 0.5  # s without a sighting, after which `problem` says so


class TagScene:
    """Feed it every transform with `add`, then call `update`.

    Attributes:
        obstacles: By their place in the tag file. Each stays where it was last seen.
        problem: Why there is no fresh task frame, or no use for a sighting; empty if all is well.
    """

    def __init__(self, tag_map: TagMap, arm: ArmSettings) -> None:
        self.obstacles: dict[int, Column | Sphere] = {}
        self.problem = ""
        self._map, self._arm = tag_map, arm
        self._tree = FrameTree()
        self._filters = {entry.tag: TagFilter() for entry in tag_map.tags}
        self._sightings: list[tuple[str, str, float]] = []
        self._stamps: dict[str, float] = {}
        self._unplaced: dict[str, str] = {}  # a tag, and the camera that nothing joins to the base
        self._too_far = ""
        self._seen = -math.inf
        ur = UR_MODELS[arm.ur_type]
        self._reach = ur.d1 - ur.a2 - ur.a3 + ur.d5 + ur.d6 + math.hypot(*arm.tool_offset[:3])

    def add(self, parent: str, child: str, stamp: float, T_parent_child: Vector) -> None:
        """Take in one transform (7,) of `/tf` or `/tf_static`."""
        if parent == SIMULATED_CAMERA and self._arm.robot != "sim":
            return  # somebody's demo must not steer a real arm
        stored = self._tree.add(parent, child, stamp, T_parent_child)
        # A repeated stamp is an old image sent again, and no proof that the tag is still there.
        if stored and child in self._filters and not (stamp and stamp == self._stamps.get(child)):
            self._stamps[child] = stamp
            self._sightings.append((parent, child, stamp))

    def update(self, now: float) -> Vector | None:
        """Digest the new sightings. Returns `T_base_task` (7,) if its tag was among them."""
        seen = {tag for camera, tag, stamp in self._sightings if self._place(camera, tag, stamp)}
        self._sightings.clear()
        for number, entry in enumerate(self._map.obstacles):
            if T_base_tag := self._filters[entry.tag].pose:
                x, y, z = compose(T_base_tag, entry.T_tag_thing)[:3]
                self.obstacles[number] = (
                    Column(center=(x, y), radius=entry.radius)
                    if entry.shape == "column"
                    else Sphere(center=(x, y, z), radius=entry.radius)
                )
        frame = self._task_frame(seen, now)
        self.problem = self._explain(now)
        return frame

    def _place(self, camera: str, tag: str, stamp: float) -> bool:
        # Without the driver's description on /tf, only one of the two base frames is there.
        for name, T_base_name in base_frames(self._arm.tf_prefix).items():
            ours = name.startswith(self._arm.tf_prefix)  # another arm may have the plain name
            if ours and (T_name_tag := self._tree.lookup(name, tag, stamp)):
                self._filters[tag].add(compose(T_base_name, T_name_tag))
                self._unplaced.pop(tag, None)
                return True
        self._unplaced[tag] = camera
        return False

    def _task_frame(self, seen: set[str], now: float) -> Vector | None:
        entry = self._map.task_frame
        if entry is None or entry.tag not in seen or not (pose := self._filters[entry.tag].pose):
            return None
        frame = compose(pose, entry.T_tag_thing)
        distance = math.hypot(*frame[:3])
        self._seen, self._too_far = now, ""
        if distance <= self._reach:
            return frame
        self._too_far = (
            f"{entry.tag} puts the task frame {distance:.2f} m from the base, out of the arm's "
            f"reach of {self._reach:.2f} m. Check the tag size that the detector is given: it is "
            "the black square's edge, in metres, and distances scale with it"
        )
        return None

    def _explain(self, now: float) -> str:
        for tag, camera in self._unplaced.items():
            return (
                f"{tag} is seen, but no transform joins the camera's frame {camera} to "
                f"{self._arm.tf_prefix}base; publish the hand-eye calibration on /tf_static"
            )
        if self._map.task_frame is None or now - self._seen <= HIDDEN:
            return self._too_far
        if self._seen == -math.inf:
            return (
                f"{self._map.task_frame.tag} has not been seen on /tf; check that the camera is "
                "calibrated, that the detector gets its images, and that the tag is in view"
            )
        return f"{self._map.task_frame.tag} is hidden"
