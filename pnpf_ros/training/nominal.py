"""Cutting the nominal trajectory into cells, with a vertex on each corner and pause."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pnpf_ros.core.arrays import Array, arc_lengths
from pnpf_ros.training.corners import find_corners
from pnpf_ros.training.curves import interpolate, smooth

# Lengths are shares of the task's scale.
CELL_LENGTH = 0.007  # short enough that a straight cell follows any bend of a hand
CELL_COUNTS = (60, 4000)  # fewest and most; the latter bounds the model's size
POINTS_A_CELL = 8  # while corners are sought: several to a corner's shortest leg
PATH_SMOOTHING = 0.012  # between corners; as long as their longest leg, so only tremor goes
PAUSE_RADIUS = 0.015  # pauses this close to each other, or to a corner, are at one place,
PAUSE_SCATTER = 12  # and so are different strokes' within this many radii, as hands differ


@dataclass(frozen=True)
class Nominal:
    """The path of a model.

    Attributes:
        points: (K + 1, d).
        t: (K + 1,) the alignment's parameter at each.
        stops: (S,) the indices of corners and pauses.
        pauses: (S,) seconds at each.
    """

    points: Array
    t: Array
    stops: Array
    pauses: Array


def fine_parameters(length: float, scale: float) -> Array:
    """Values of `t` that lie close enough to find the corners of a path of about this length."""
    cells = int(np.clip(length / scale / CELL_LENGTH, *CELL_COUNTS))
    return np.linspace(0.0, 1.0, POINTS_A_CELL * cells + 1)


def cut(
    curve: Array, pauses: Array, strokes: int, scale: float, periodic: bool, corners: bool
) -> Nominal:
    """Cut `curve` (T, d), given at `fine_parameters`.

    Args:
        pauses: (P, 3) as `Alignment.pauses` gives them for so many `strokes`.
        corners: Whether to keep corners sharp.
    """
    t, arcs = np.linspace(0.0, 1.0, len(curve)), arc_lengths(curve)
    even, last = arcs[-1] * t, len(t) - 1
    curve, per_scale = interpolate(even, arcs, curve), scale / even[1]
    if periodic:  # with a lap on either side, the seam is a place like any other
        curve = np.vstack([curve[:-1], curve[:-1], curve])
    shift = last * periodic
    found = find_corners(curve, 1 / per_scale) if corners else np.zeros(0, dtype=int)
    for first, final in zip([0, *found], [*found, len(curve) - 1], strict=True):
        piece = curve[first : final + 1]
        once = smooth(piece, PATH_SMOOTHING * per_scale)
        piece[:] = once + smooth(piece - once, PATH_SMOOTHING * per_scale)  # so no bend shrinks
    curve = curve[shift : shift + last + 1]
    stops = dict.fromkeys(found[(found > shift) & (found <= shift + last)] - shift, 0.0)
    places = np.column_stack([np.interp(pauses[:, 0], t, arcs) / even[1], pauses[:, 1:]])
    _add_pauses(stops, places, strokes, PAUSE_RADIUS * per_scale, last, periodic)
    vertices = np.zeros(1)
    for a, b in pairwise(sorted({0, *stops, last})):
        cells = max(1, round((b - a) / POINTS_A_CELL))
        vertices = np.append(vertices, np.linspace(a, b, 1 + cells)[1:])
    return Nominal(
        interpolate(vertices, np.arange(last + 1.0), curve),
        np.interp(vertices * even[1], arcs, t),
        np.searchsorted(vertices, sorted(stops)),
        np.array([stops[index] for index in sorted(stops)], dtype=float),
    )


def _add_pauses(
    stops: dict[int, float], places: Array, strokes: int, same: float, last: int, periodic: bool
) -> None:
    """Add each pause that at least half of the strokes make, and not just one of several."""
    if periodic:  # just after the seam is just before it
        places[places[:, 0] < 2 * same, 0] = last
    for group in _groups(places[places[:, 0].argsort()], same):
        seconds = np.bincount(group[:, 2].astype(int), group[:, 1])
        if np.count_nonzero(seconds) < max(strokes / 2, min(strokes, 2)):
            continue
        middle = round(np.average(group[:, 0], weights=group[:, 1]))
        corner = min(stops, key=lambda index: abs(index - middle), default=-np.inf)
        index = int(corner) if abs(corner - middle) < same else middle
        if 0 < index < last + periodic:
            stops[index] = stops.get(index, 0.0) + float(np.median(seconds[seconds > 0]))


def _groups(places: Array, same: float) -> list[Array]:
    """Sorted pauses (P, 3), grouped into those that the strokes have in common."""
    gaps = np.diff(places[:, 0])
    cuts = set(np.flatnonzero(gaps > same) + 1)
    for cut in sorted(cuts, key=lambda cut: gaps[cut - 1]):
        first = max((c for c in cuts if c < cut), default=0)
        final = min((c for c in cuts if c > cut), default=len(places))
        shared = np.intersect1d(places[first:cut, 2], places[cut:final, 2])
        if gaps[cut - 1] < PAUSE_SCATTER * same and not len(shared):
            cuts.remove(cut)
    return np.split(places, sorted(cuts))
