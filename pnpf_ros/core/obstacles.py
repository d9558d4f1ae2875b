"""Obstacles, and the distances to a set of them. The tool is a point: add its size to a radius."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import PnpfError

MAX_OBSTACLES = 1000  # as many as the controller can follow at 50 Hz, if all of them move
STANDING_AFTER = 0.15  # s without a change, longer than a camera's period: they stand
_BLOCK_ROWS = 32  # matched at once: their table of distances stays in the processor's cache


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
        radii, growths: (n,), and their rates of change.
        top_speed: That of the fastest surface.
    """

    def __init__(self, axes: int) -> None:
        """`axes` is m, the number of coordinates in a position."""
        self.axes = axes
        self.obstacles: list[Obstacle] = []
        self._age = 0.0
        self._set(np.zeros((0, axes + 2)), np.zeros((0, axes + 2)))

    def update(self, obstacles: Iterable[Obstacle], dt: float, fastest: float = math.inf) -> None:
        """Take the obstacles as they are `dt` seconds after the last update, in any order.

        One that would have had to move faster than `fastest` has just appeared.
        """
        self._age += dt
        if not isinstance(obstacles, Iterable):
            raise PnpfError(f"expected a list of obstacles, not {obstacles!r}")
        obstacles = list(islice(obstacles, MAX_OBSTACLES + 1))
        if len(obstacles) > MAX_OBSTACLES:
            raise PnpfError(f"there are more obstacles than the limit, {MAX_OBSTACLES}")
        if obstacles == self.obstacles:
            if self._age > STANDING_AFTER and self.top_speed:
                self._set(self._rows, 0.0 * self._rows)
            return
        rows = np.array([self._row(o) for o in obstacles]).reshape(-1, self.axes + 2)
        rates = self.changes_to(rows) / min(self._age, STANDING_AFTER)
        rates[~(np.sqrt(_dot(rates, rates)) < fastest)] = 0.0
        self._set(rows, rates)
        self.obstacles, self._age = obstacles, 0.0

    def changes_to(self, rows: Array) -> Array:
        """How each of `rows` differs from the most similar obstacle here; infinitely from none."""
        known, nearest = self._rows, np.empty(len(rows), dtype=np.intp)
        if not len(known):
            return np.full_like(rows, np.inf)
        halves = 0.5 * _dot(known, known)
        for first in range(0, len(rows), _BLOCK_ROWS):
            block = rows[first : first + _BLOCK_ROWS]
            # The least |a - b|² has the greatest a·b - |b|²/2, which is one matrix product.
            nearness = block.dot(known.T) - halves
            nearness[block[:, -1:] != known[:, -1]] = -np.inf  # no column turns into a sphere
            nearest[first : first + _BLOCK_ROWS] = nearness.argmax(axis=1)
        changes = rows - known.take(nearest, axis=0)
        changes[changes[:, -1] != 0] = np.inf
        return changes

    def drift_from(self, earlier: "Scene") -> float:
        """How far any obstacle has moved or grown since a copy of this scene was made."""
        if self._rows is earlier._rows:
            return 0.0
        if len(self._rows) != len(earlier._rows):
            return math.inf
        return float(abs(earlier.changes_to(self._rows)).max())

    def _row(self, obstacle: Obstacle) -> tuple[float, ...]:
        if not isinstance(obstacle, Obstacle):
            raise PnpfError(f"an obstacle is a Column or a Sphere, not {obstacle!r}")
        if obstacle.axes > self.axes:
            raise PnpfError(f"{obstacle} needs a state with {obstacle.axes} coordinates")
        return (*(*obstacle.center, 0.0)[: self.axes], obstacle.radius, obstacle.axes)

    def _set(self, rows: Array, rates: Array) -> None:
        self._rows = rows
        self.centres, self.radii = rows[:, :-2].copy(), rows[:, -2].copy()
        self.masks = 1.0 * (np.arange(self.axes) < rows[:, -1:])
        self.velocities, self.growths = rates[:, :-2], rates[:, -2]
        self.top_speed = float(abs(rates).sum(axis=1).max(initial=0.0))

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
