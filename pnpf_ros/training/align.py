"""Aligning the strokes by DTW, so that one parameter `t` means the same place in each."""

from dataclasses import dataclass

import numpy as np

from pnpf_ros.core.ops import Array
from pnpf_ros.training.curves import interpolate, resample, smooth, unit
from pnpf_ros.training.strokes import Stroke
from pnpf_ros.training.warping import dtw_matches

STEP = 0.01  # between the points that DTW matches, as a share of the scale
POINTS = (60, 800)  # so that its cost does not grow with the samples
HEADING = 0.1  # weight of the direction of travel, which makes corner meet corner
SMOOTHING = 2.0  # points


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
    count = int(np.clip(typical.length / scale / STEP, *POINTS))
    t = np.linspace(0.0, 1.0, count)
    curves = [stroke.evenly(count) / scale for stroke in strokes]
    reference = typical.evenly(count) / scale
    for _ in range(2):
        pairs = [(_features(reference), _features(_shifted(c, reference))) for c in curves]
        shares = np.array(dtw_matches(pairs)).T / (count - 1)
        shares[0], shares[-1] = 0.0, 1.0
        warps = smooth(shares, SMOOTHING).T * [[stroke.length] for stroke in strokes]
        alignment = Alignment(strokes, warps)
        reference = resample(alignment.mean(t), count) / scale
    return alignment


def _shifted(curve: Array, reference: Array) -> Array:
    """The curve with its ends on those of `reference`: an offset must not pass for a delay."""
    return curve + np.linspace(reference[0] - curve[0], reference[-1] - curve[-1], len(curve))


def _features(curve: Array) -> Array:
    return np.hstack([curve, HEADING * unit(np.gradient(curve, axis=0))])
