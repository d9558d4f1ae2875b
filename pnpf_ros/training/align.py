"""Aligning the strokes by DTW, so that one parameter `t` means the same place in each."""

from dataclasses import dataclass

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.training.corners import find_corners
from pnpf_ros.training.curves import interpolate, resample, smooth, unit
from pnpf_ros.training.strokes import Stroke
from pnpf_ros.training.warping import dtw_matches

# Lengths are shares of the task's scale.
MATCH_SPACING = 0.007  # between the points that DTW matches: about a cell of the nominal path
MATCH_COUNTS = (60, 800)  # points, fewest and most: DTW's cost grows with their square
HEADING_WEIGHT = 0.1  # the length of a unit direction in DTW, which makes corner meet corner
WARP_SMOOTHING = 2.0  # points; takes the stairs out of DTW's matches
CORNER_SEARCH_STEP = 0.001  # a fifth of a corner's shortest leg
MAX_CORNER_MISS = 0.012  # a corner's longest leg: further apart, they are two corners


@dataclass(frozen=True)
class Alignment:
    """The strokes, and (M, N) the arc of each at N equal steps of `t` from 0 to 1."""

    strokes: list[Stroke]
    warps: Array

    def arcs(self, t: Array) -> Array:
        """(M, T) how far along each stroke the parameters `t` (T,) lie."""
        return interpolate(t, np.linspace(0.0, 1.0, self.warps.shape[1]), self.warps.T).T

    def curves(self, t: Array) -> Array:
        """(M, T, d) the aligned points."""
        return np.array([s.at(arcs) for s, arcs in zip(self.strokes, self.arcs(t), strict=True)])

    def mean(self, t: Array) -> Array:
        """(T, d) their mean."""
        pairs = zip(self.strokes, self.arcs(t), strict=True)
        return np.asarray(sum(stroke.at(arcs) for stroke, arcs in pairs)) / len(self.strokes)

    def clock(self, t: Array) -> Array:
        """(T,) the mean seconds of motion up to each parameter."""
        pairs = zip(self.strokes, self.arcs(t), strict=True)
        return np.mean([np.interp(arcs, s.arcs, s.clock) for s, arcs in pairs], axis=0)

    def pauses(self) -> Array:
        """(P, 3) the parameter, the seconds and the stroke's index of every pause."""
        t, rows = np.linspace(0.0, 1.0, self.warps.shape[1]), []
        for index, (stroke, warp) in enumerate(zip(self.strokes, self.warps, strict=True)):
            rows += [(np.interp(arc, warp, t), seconds, index) for arc, seconds in stroke.pauses]
        return np.array(rows).reshape(-1, 3)


def align(strokes: list[Stroke], scale: float) -> Alignment:
    """Match each stroke to the one of median length, and then to the mean that results."""
    typical = sorted(strokes, key=lambda stroke: stroke.length)[len(strokes) // 2]
    count = int(np.clip(typical.length / scale / MATCH_SPACING, *MATCH_COUNTS))
    t = np.linspace(0.0, 1.0, count)
    curves = [stroke.evenly(count) / scale for stroke in strokes]
    reference = typical.evenly(count) / scale
    for _ in range(2):
        pairs = [(_features(reference), _features(_shifted(c, reference))) for c in curves]
        shares = np.array(dtw_matches(pairs)).T / (count - 1)
        shares[0], shares[-1] = 0.0, 1.0
        warps = smooth(shares, WARP_SMOOTHING).T * [[stroke.length] for stroke in strokes]
        alignment = Alignment(strokes, warps)
        reference = resample(alignment.mean(t), count) / scale
    return _corner_on_corner(alignment, typical, scale)


def _corner_on_corner(alignment: Alignment, typical: Stroke, scale: float) -> Alignment:
    """Make the corners meet exactly: what DTW leaves between them would blunt their mean."""
    t, strokes = np.linspace(0.0, 1.0, alignment.warps.shape[1]), alignment.strokes
    own = next(warp for s, warp in zip(strokes, alignment.warps, strict=True) if s is typical)
    pins = np.interp(_corner_arcs(typical, scale), own, t)
    if not len(pins):
        return alignment
    warps = []
    for stroke, warp, arcs in zip(strokes, alignment.warps, alignment.arcs(pins), strict=True):
        misses = np.append(_corner_arcs(stroke, scale), np.inf) - arcs[:, None]
        misses = misses[np.arange(len(pins)), abs(misses).argmin(axis=1)]
        met = abs(misses) < MAX_CORNER_MISS * scale
        shifts = np.interp(t, [0.0, *pins[met], 1.0], [0.0, *misses[met], 0.0])
        warps.append(np.maximum.accumulate(warp + shifts))
    return Alignment(strokes, np.array(warps))


def _corner_arcs(stroke: Stroke, scale: float) -> Array:
    arcs = np.arange(0.0, stroke.length, CORNER_SEARCH_STEP * scale)
    return arcs[find_corners(stroke.at(arcs), CORNER_SEARCH_STEP)]


def _shifted(curve: Array, reference: Array) -> Array:
    """The curve with its ends on those of `reference`: an offset must not pass for a delay."""
    return curve + np.linspace(reference[0] - curve[0], reference[-1] - curve[-1], len(curve))


def _features(curve: Array) -> Array:
    return np.hstack([curve, HEADING_WEIGHT * unit(np.gradient(curve, axis=0))])
