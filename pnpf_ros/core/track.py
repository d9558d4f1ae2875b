"""Look-ups along a model's path by *progress*: the length travelled, over all laps."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from pnpf_ros.core.field import FieldWeights, Heads, forward, head_signs
from pnpf_ros.core.model import Model
from pnpf_ros.core.ops import MANY, ONE, Array, Number, Vector


class Cell(NamedTuple):
    """One straight piece of the path, in components (see `ops` and `Model`)."""

    pace: Number
    lane: Number
    spread: Number
    origin: Array  # where the cell's line passes at the beginning of the lap
    tangent: Array
    first: Vector  # its first point


class Track:
    """The look-ups for a batch of states."""

    ops = MANY

    def __init__(self, model: Model) -> None:
        self.model = model
        self.length = float(model.arcs[-1])
        tangents = np.diff(model.points, axis=0) / np.diff(model.arcs)[:, None]
        origins = model.points[:-1] - model.arcs[:-1, None] * tangents
        columns = (model.paces, model.lanes, model.spreads, origins, tangents, model.points[:-1])
        self._cells = Cell(*(np.ascontiguousarray(column.T) for column in columns))
        self._weights = FieldWeights(
            *(part.astype(float) for part in (model.inner, model.bias, model.slope))
        )
        self._heads = Heads(*np.array(head_signs(model.nominal_units, model.bias.shape[1])))
        self._borders = model.arcs[1:-1]

    def index(self, progress: Number) -> Number:
        return np.searchsorted(self._borders, progress % self.length, side="right")

    def cell(self, progress: Number) -> Cell:
        index = self.index(progress)
        return Cell(*(column.take(index, axis=-1) for column in self._cells))

    def centre(self, progress: Number, offset: Array) -> tuple[Array, Cell]:
        """The point to be at, for a motion that started at `offset` from the path, and its cell."""
        cell = self.cell(progress)
        lane = cell.lane * (progress < self.length)
        return cell.origin + (progress % self.length) * cell.tangent + lane * offset, cell

    def fields(self, progress: Number, deviation: Array) -> tuple[Number, Array, Number, Array]:
        """Both fields and their gradients, as `field.forward` returns them."""
        index = self.index(progress)
        inner, bias, slope = (part.take(index, axis=0) for part in self._weights)
        weights = FieldWeights(inner, bias[:, None], slope[:, None])
        rows = np.ascontiguousarray(deviation.T)[:, None]
        a, b, c, d = forward(weights, self._heads, rows, np.matmul, _row_dot)
        return a, b[:, 0].T, c, d[:, 0].T

    def stretch(self, progress: Number, pauses_only: bool = False) -> Vector:
        """The progress of the stops before and after `progress`, and the pause at the latter."""
        model = self.model
        chosen = model.pauses > 0 if pauses_only else slice(None)
        arcs, pauses = model.arcs[model.stops[chosen]], model.pauses[chosen]
        if not len(arcs):
            return 0.0, math.inf, 0.0
        laps, within = np.divmod(progress, self.length)
        # The slack keeps a progress that is exactly at a stop behind it, whatever the rounding.
        after = np.searchsorted(arcs, within + 1e-10 * self.length, side="right")
        around = np.concatenate([arcs[-1:] - self.length, arcs, arcs[:1] + self.length])
        before, ahead = laps * self.length + around[[after, after + 1]]
        return self.ops.split(np.array([np.maximum(before, 0), ahead, pauses[after % len(arcs)]]))


class SingleTrack(Track):
    """The same look-ups for one state, from lists, which are quicker to index than arrays."""

    ops = ONE

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        pace, lane, spread, origin, tangent, first = (column.T.copy() for column in self._cells)
        columns = (pace.tolist(), lane.tolist(), spread.tolist(), origin, tangent, first.tolist())
        self._cell_list = list(map(Cell, *columns))
        self._weight_list = list(map(FieldWeights, *self._weights))
        self._border_list = self._borders.tolist()

    def index(self, progress: Number) -> int:
        return bisect_right(self._border_list, progress % self.length)

    def cell(self, progress: Number) -> Cell:
        return self._cell_list[self.index(progress)]

    def fields(self, progress: Number, deviation: Array) -> tuple[Number, Array, Number, Array]:
        weights = self._weight_list[self.index(progress)]
        return forward(weights, self._heads, deviation, np.ndarray.dot, ONE.dot)


def _row_dot(a: Array, b: Array) -> Array:
    return np.einsum("bni,bni->b", a, b)
