"""Look-ups along a model's path by *progress*: the length travelled, over all laps."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from pnpf_ros.core.arrays import Array, Vector
from pnpf_ros.core.ops import MANY, ONE, Number
from pnpf_ros.skill.field import FieldWeights, Heads, forward, head_signs
from pnpf_ros.skill.model import Model

TRUE_PAUSE = 0.5  # s; a shorter one is only the hand turning a corner, and may be left out
# In units of the demonstrations' spread:
LANE_REACH = 3.0  # a start further away than this says less and less about the way
LANE_WIDTH = 2.0  # a lane stays this close to the nominal path


class Cell(NamedTuple):
    """One straight piece of the nominal path, in components (see `ops` and `Model`)."""

    pace: Number
    spread: Number
    tangent: Array
    first: Vector  # its first point


class Lane(NamedTuple):
    """The path as one start shifts it: in cell k it is `origins[k] + progress * steps[k]`."""

    origins: Array  # (K, d), or (K, batch, d)
    steps: Array
    drifts: Array  # the part of each step that is across the nominal path


class Track:
    """The look-ups for a batch of states."""

    ops = MANY

    def __init__(self, model: Model) -> None:
        self.model = model
        self.length = float(model.arcs[-1])
        self._tangents = np.diff(model.points, axis=0) / np.diff(model.arcs)[:, None]
        columns = (model.paces, model.spreads, self._tangents, model.points[:-1])
        self._columns = [np.ascontiguousarray(column.T) for column in columns]
        self._weights = FieldWeights(
            *(part.astype(float) for part in (model.inner, model.bias, model.slope))
        )
        self._heads = Heads(*np.array(head_signs(model.nominal_units, model.bias.shape[1])))
        self._borders = model.arcs[1:-1]

    def lane(self, start: Array) -> Lane:
        """The lane of a motion that begins at the point `start`, `(d,)` or `(d, batch)`."""
        model = self.model
        offset = start.T.reshape(-1, len(start)) - model.points[0]
        offset *= _within(offset, LANE_REACH * model.spreads[0]) ** 2
        shifts = offset @ model.lanes
        # A start that is wider than a lane may be comes in gradually.
        widths = LANE_WIDTH + (LANE_REACH - LANE_WIDTH) * np.exp(-4 * model.arcs[:-1] / model.scale)
        shifts *= _within(shifts, (widths * model.spreads)[:, None, None])
        tangents = self._tangents[:, None]
        drifts = np.diff(shifts, axis=0, append=0.0) / np.diff(model.arcs)[:, None, None]
        steps = tangents + drifts
        origins = shifts + model.points[:-1, None] - model.arcs[:-1, None, None] * steps
        drifts -= (drifts @ tangents.swapaxes(1, 2)) * tangents
        parts = (origins, steps, drifts)
        return Lane(*(parts if start.ndim > 1 else (part[:, 0] for part in parts)))

    def locate(self, progress: Number, lane: Lane) -> tuple[Array, Array, Cell]:
        """The point of the lane at `progress`, its drift, and the cell."""
        within = progress % self.length
        index = np.searchsorted(self._borders, within, side="right")
        own = index * len(index) + np.arange(len(index)) if lane.steps.ndim > 2 else index
        origin, step, drift = (
            part.reshape(-1, part.shape[-1]).take(own, 0).T.copy() for part in lane
        )
        cell = Cell(*(column.take(index, axis=-1) for column in self._columns))
        return origin + within * step, drift, cell

    def fields(self, progress: Number, deviation: Array) -> tuple[Number, Number]:
        """The nominal speed, and both fields with their gradients as `field.forward` gives them."""
        index = np.searchsorted(self._borders, progress % self.length, side="right")
        inner, bias, slope = (part.take(index, axis=0) for part in self._weights)
        weights = FieldWeights(inner, bias[:, None], slope[:, None])
        rows = np.ascontiguousarray(deviation.T)[:, None]
        a, b, c, d = forward(weights, self._heads, rows, np.matmul, _row_dot)
        return self.model.paces[index], (a, b[:, 0].T.copy(), c, d[:, 0].T.copy())

    def stretch(self, progress: Number, pauses_only: bool = False) -> Vector:
        """The progress of the stops before and after `progress`, and the pause at the latter."""
        model = self.model
        chosen = model.pauses > TRUE_PAUSE if pauses_only else slice(None)
        arcs, pauses = model.arcs[model.stops[chosen]], model.pauses[chosen]
        if not len(arcs):
            return 0.0, math.inf, 0.0
        laps, within = np.divmod(progress, self.length)
        # The slack keeps a progress that is exactly at a stop behind it, whatever the rounding.
        after = np.searchsorted(arcs, within + 1e-8 * self.length, side="right")
        around = np.concatenate([arcs[-1:] - self.length, arcs, arcs[:1] + self.length])
        before, ahead = laps * self.length + around[np.array([after, after + 1])]
        return self.ops.split(np.array([np.maximum(before, 0), ahead, pauses[after % len(arcs)]]))


class SingleTrack(Track):
    """The same look-ups for one state, from lists, which are quicker to index than arrays."""

    ops = ONE

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._paces, self._border_list = model.paces.tolist(), self._borders.tolist()
        columns = (self._paces, model.spreads.tolist(), self._tangents, model.points.tolist())
        self._cell_list = list(map(Cell, *columns))
        self._weight_list = list(map(FieldWeights, *self._weights))

    def locate(self, progress: Number, lane: Lane) -> tuple[Array, Array, Cell]:
        within = progress % self.length
        index = bisect_right(self._border_list, within)
        origins, steps, drifts = lane
        return origins[index] + within * steps[index], drifts[index], self._cell_list[index]

    def fields(self, progress: Number, deviation: Array) -> tuple[Number, Number]:
        index = bisect_right(self._border_list, progress % self.length)
        weights = self._weight_list[index]
        return self._paces[index], forward(weights, self._heads, deviation, np.ndarray.dot, ONE.dot)


def _within(vectors: Array, limits: Array) -> Array:
    """(..., 1) the factors, at most 1, that bring vectors (..., d) within these lengths."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return limits / np.maximum(lengths, limits)


def _row_dot(a: Array, b: Array) -> Array:
    return np.einsum("bni,bni->b", a, b)
