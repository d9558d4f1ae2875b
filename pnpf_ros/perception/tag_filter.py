"""A steady pose from the noisy sightings of one tag."""

from collections import deque

import numpy as np

from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Array, Vector

AVERAGED_SIGHTINGS = 90  # 3 s at 30 Hz, which leaves a tenth of the noise
CONFIRMING_SIGHTINGS = 6  # in a row make a move real, and a new tag known: a flip lasts less
MOVE_SIGMAS = 1.5  # noise seldom puts all of those this far to one side,
OUTLIER_SIGMAS = 4.0  # or any one this far
# Bounds on the estimated noise, in metres, then radians. The upper ones keep a flip an outlier.
_LEAST_NOISE = np.array([0.0002] * 3 + [0.001] * 3)
_MOST_NOISE = np.array([0.01] * 3 + [0.05] * 3)


class TagFilter:
    """Averages a tag at rest, ignores flips and jumps that do not last, and follows real moves.

    The noise is measured on each axis, since a camera is far worse in depth than across.
    """

    def __init__(self) -> None:
        self.pose: Vector | None = None  # (7,) in the sightings' frame, once there are enough
        self._sightings: deque[Vector] = deque(maxlen=AVERAGED_SIGHTINGS)
        self._at_rest = 0  # how many of the newest sightings show the present pose

    def add(self, sighting: Vector) -> None:
        """Take in one measured pose (7,): metres, and a unit quaternion xyzw."""
        self._sightings.append(sighting)
        self._at_rest += 1
        if len(self._sightings) < CONFIRMING_SIGHTINGS:
            return
        reference = self.pose or sighting
        poses: Array = np.array(self._sightings)
        back = rotations.conjugate(reference[3:])
        turns = [rotations.log(rotations.multiply(pose[3:], back)) for pose in self._sightings]
        offsets = np.hstack([poses[:, :3] - reference[:3], turns])

        # For Gaussian noise the median step between sightings is 0.95 sigma. A move barely counts.
        steps = np.abs(np.diff(offsets, axis=0))
        noise = np.clip(np.median(steps, axis=0), _LEAST_NOISE, _MOST_NOISE)
        newest = offsets[-CONFIRMING_SIGHTINGS:] / noise
        if ((newest.min(axis=0) > MOVE_SIGMAS) | (newest.max(axis=0) < -MOVE_SIGMAS)).any():
            self._at_rest = CONFIRMING_SIGHTINGS

        offsets = offsets[-self._at_rest :]
        distances = (np.abs(offsets - np.median(offsets, axis=0)) / noise).max(axis=1)
        mean = offsets[distances <= max(OUTLIER_SIGMAS, distances.min())].mean(axis=0)
        self.pose = (
            *(mean[:3] + reference[:3]).tolist(),
            *rotations.multiply(rotations.exp(mean[3:].tolist()), reference[3:]),
        )
