"""One recorded motion, checked when it is made."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import DemonstrationError
from pnpf_ros.core.rotations import QUATERNION_TOLERANCE
from pnpf_ros.core.settings import SPACES

MAX_DEMONSTRATIONS = 1000
MAX_SAMPLES = 20_000_000  # in all the demonstrations of one task
MAX_DIMENSIONS = 64


@dataclass(frozen=True, eq=False)
class Demonstration:
    """A motion as it was shown.

    Attributes:
        times: (N,) seconds, strictly rising.
        states: (N, d). For `"pose"`, x, y, z in metres and a quaternion xyzw, which is made
            unit and continuous in sign. For `"joint"`, radians.
        space: `"euclidean"`, `"pose"` or `"joint"`.
        frame: The frame of the states, or empty where the recording does not say.
        joint_names: One name a column for `"joint"`, or empty where the recording does not say.
        name: Where it came from, for messages.
    """

    times: Array
    states: Array
    space: str
    frame: str = ""
    joint_names: tuple[str, ...] = ()
    name: str = "demonstration"

    def __post_init__(self) -> None:
        if self.space not in SPACES:
            raise self._error(f"space is one of {', '.join(SPACES)}, not {self.space!r}")
        times, states = self._numbers(self.times), self._numbers(self.states)
        if states.ndim != 2 or len(states) < 2 or not 1 <= states.shape[1] <= MAX_DIMENSIONS:
            raise self._error(
                f"states must have shape (N, d) with at least 2 samples and 1 to "
                f"{MAX_DIMENSIONS} columns, not {states.shape}"
            )
        if times.shape != states.shape[:1]:
            raise self._error(f"times has shape {times.shape}, but there are {len(states)} states")
        self._refuse(~(np.isfinite(states).all(axis=1) & np.isfinite(times)), "is NaN or infinite")
        self._refuse(np.diff(times, prepend=-np.inf) <= 0, "is no later than the one before it")
        if self.joint_names and len(self.joint_names) != states.shape[1]:
            raise self._error(f"{len(self.joint_names)} joint names for {states.shape[1]} columns")
        if self.space == "pose":
            self._tidy_quaternions(states)
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "states", states)
        object.__setattr__(self, "joint_names", tuple(self.joint_names))

    def _tidy_quaternions(self, states: Array) -> None:
        if states.shape[1] != 7:
            raise self._error(f"a pose has 7 numbers (x y z qx qy qz qw), not {states.shape[1]}")
        q = states[:, 3:]
        norms = np.linalg.norm(q, axis=1)
        self._refuse(abs(norms - 1) > QUATERNION_TOLERANCE, "has a quaternion that is not unit")
        q /= norms[:, None]
        q[1:] *= np.cumprod(np.where(np.einsum("ij,ij->i", q[1:], q[:-1]) < 0, -1, 1))[:, None]

    def _numbers(self, values: Any) -> Array:
        try:
            return np.array(values, dtype=float)
        except (TypeError, ValueError) as error:
            raise self._error(f"not an array of numbers ({error})") from error

    def _refuse(self, bad: Any, fault: str) -> None:
        if bad.any():
            raise self._error(f"sample {bad.argmax()} (counting from 0) {fault}")

    def _error(self, fault: str) -> DemonstrationError:
        return DemonstrationError(f"{self.name}: {fault}")
