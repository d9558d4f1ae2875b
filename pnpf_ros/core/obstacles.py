"""Obstacles, and the distances to a set of them. The tool is a point: add its size to a radius."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.ops import Array

MAX_OBSTACLES = 1000
STILL = 0.15  # s without a change, after which obstacles count as standing


@dataclass(frozen=True)
class Obstacle:
    """All within `radius` of `center`, measured in the first coordinates of the state."""

    center: tuple[float, ...]
    radius: float
    axes: ClassVar[int]

    def __post_init__(self) -> None:
        try:
            center, radius = tuple(map(float, self.center)), float(self.radius)
        except (TypeError, ValueError):
            center, radius = (), 0.0
        if len(center) != self.axes or not radius > 0 or not math.isfinite(sum(center, radius)):
            raise PnpfError(
                f"a {type(self).__name__} takes a center of {self.axes} finite numbers and a "
                f"radius above 0, not {self.center!r} and {self.radius!r}"
            )
        object.__setattr__(self, "center", center)
        object.__setattr__(self, "radius", radius)


class Column(Obstacle):
    """A vertical cylinder of endless height at `center=(x, y)`, in the frame of the state."""

    axes = 2


class Sphere(Obstacle):
    """A ball at `center=(x, y, z)`, in the frame of the state."""

    axes = 3


class Scene:
    """The obstacles of a run as arrays, with their velocities inferred from update to update.

    Attributes:
        centres, masks, velocities: (n, m). A mask is 0 along a column's axis and else 1.
        radii: (n,).
        top_speed: That of the fastest obstacle.
    """

    def __init__(self, axes: int) -> None:
        """`axes` is m, the number of coordinates in a position."""
        self.axes = axes
        self.obstacles: list[Obstacle] = []
        self.centres: Array = np.zeros((0, axes))
        self.masks: Array = self.centres
        self.velocities: Array = self.centres
        self.radii = np.zeros(0)
        self.top_speed = self._age = 0.0

    def update(self, obstacles: Sequence[Obstacle], dt: float) -> None:
        """Take the obstacles as they are now, `dt` seconds after the last update."""
        self._age += dt
        if not isinstance(obstacles, Iterable):
            raise PnpfError(f"expected a list of obstacles, not {obstacles!r}")
        obstacles = list(obstacles)
        if obstacles == self.obstacles:
            if self._age > STILL and self.top_speed:
                self.velocities, self.top_speed = 0.0 * self.centres, 0.0
            return
        if len(obstacles) > MAX_OBSTACLES:
            raise PnpfError(f"{len(obstacles)} obstacles are more than the limit, {MAX_OBSTACLES}")
        for obstacle in obstacles:
            if not isinstance(obstacle, Obstacle):
                raise PnpfError(f"an obstacle is a Column or a Sphere, not {obstacle!r}")
            if obstacle.axes > self.axes:
                raise PnpfError(f"{obstacle} needs a state with {obstacle.axes} coordinates")
        rows = [(*o.center, 0.0)[: self.axes] for o in obstacles]
        centres = np.array(rows).reshape(-1, self.axes)
        same = [o.radius for o in obstacles] == self.radii.tolist()
        self.velocities = (centres - self.centres) / min(self._age, STILL) if same else 0 * centres
        self.top_speed = float(np.linalg.norm(self.velocities, axis=1).max(initial=0.0))
        self.masks = 1.0 * (np.arange(self.axes) < np.array([o.axes for o in obstacles])[:, None])
        self.radii = np.array([o.radius for o in obstacles])
        self.obstacles, self.centres, self._age = obstacles, centres, 0.0

    def clearances(self, positions: Array) -> Array:
        """(..., n) distances from positions (..., m) to the surfaces; below zero inside."""
        offsets = (positions[..., None, :] - self.centres) * self.masks
        return np.sqrt(_dot(offsets, offsets)) - self.radii

    def normals(self, position: Array) -> Array:
        """(n, m) unit directions away from each obstacle. From a very centre, that is +x."""
        offsets = (position - self.centres) * self.masks
        offsets[:, 0] += 1e-12 * self.radii
        return offsets / np.sqrt(_dot(offsets, offsets))[:, None]

    def passing(self, start: Array, ends: Array) -> Array:
        """(..., n) least clearances along the straight lines from `start` (m,) to ends (..., m)."""
        offsets = (start - self.centres) * self.masks
        lines = (ends - start)[..., None, :] * self.masks
        shares = np.minimum(np.maximum(-_dot(offsets, lines) / (_dot(lines, lines) + 1e-300), 0), 1)
        nearest = offsets + shares[..., None] * lines
        return np.sqrt(_dot(nearest, nearest)) - self.radii


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)
