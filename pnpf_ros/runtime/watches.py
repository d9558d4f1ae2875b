"""Two checks on the arm's reports: that they are possible, and that it does as it is told."""

import math
from collections import deque

from pnpf_ros.arm.ur import STILL
from pnpf_ros.core.arrays import Vector
from pnpf_ros.runtime.settings import TIMEOUT

SLACK = 0.02  # s by which two samples may lie further apart than they seem to
GLITCHES, GLITCH_SPAN = 3, 1.0  # this many impossible samples in this many seconds are a fault


class JointWatch:
    """Keeps the newest joint state that the arm can have reached. A lone bad sample is dropped.

    Attributes:
        joints: (6,) radians, or None before two samples have agreed.
        time: When they arrived.
    """

    def __init__(self, top_speeds: Vector) -> None:
        self.joints: Vector | None = None
        self.time = -math.inf
        self._top_speeds = top_speeds
        self._stamp = 0.0
        self._last: Vector | None = None
        self._glitches = deque([-math.inf] * GLITCHES, maxlen=GLITCHES)

    def update(self, joints: Vector, stamp: float, now: float) -> None:
        """Offer a sample. Its stamp counts only against the previous one's, never against `now`."""
        if stamp == self._stamp != 0.0:
            return  # a frozen source that repeats itself
        age = now - self.time
        if self.joints is None or age > TIMEOUT:  # lost: believe two samples that agree
            possible = self._last is not None and self._within(joints, self._last, TIMEOUT)
        else:
            span = max(age, min(stamp - self._stamp, TIMEOUT)) + SLACK
            possible = self._within(joints, self.joints, span)
        if possible:
            self.joints, self.time, self._stamp = joints, now, stamp
        elif self._last is not None:
            self._glitches.append(now)
        self._last = joints

    def erratic(self, now: float) -> bool:
        """Whether impossible samples have kept coming of late."""
        return now - self._glitches[0] < GLITCH_SPAN

    def _within(self, joints: Vector, before: Vector, span: float) -> bool:
        for a, b, top in zip(joints, before, self._top_speeds, strict=True):
            if not abs(a - b) <= top * span:  # NaN fails too
                return False
        return True


class FollowWatch:
    """Finds an arm that makes under a fifth of the commanded way, for a second on end."""

    WINDOW, WINDOWS, SHARE = 0.2, 5, 0.2
    LEAST = 0.002  # rad in a window; less is lost in noise

    def __init__(self, joints: Vector) -> None:
        self._from, self._way, self._elapsed, self._missed = joints, list(STILL), 0.0, 0

    def lost(self, joints: Vector, command: Vector, scaling: float, dt: float) -> bool:
        """Count a command (6,) that stood for `dt` seconds, at a speed scaling from 0 to 1."""
        step = scaling * dt
        self._way = [w + v * step for w, v in zip(self._way, command, strict=True)]
        self._elapsed += dt
        if self._elapsed >= self.WINDOW - 0.5 * dt:
            length = math.hypot(*self._way)
            made = sum(w * (a - b) for w, a, b in zip(self._way, joints, self._from, strict=True))
            if length > self.LEAST:
                self._missed = self._missed + 1 if made < self.SHARE * length**2 else 0
            self._from, self._way, self._elapsed = joints, list(STILL), 0.0
        return self._missed >= self.WINDOWS
