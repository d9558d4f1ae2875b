"""From raw samples to a *stroke*: a clean path, the time spent moving along it, and its pauses.

Keeping path and timing apart makes everything later independent of the sampling rate.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import label, median_filter

from pnpf_ros.core.errors import DemonstrationError
from pnpf_ros.core.ops import Array
from pnpf_ros.training.curves import arc_lengths, interpolate, smooth

# Lengths are shares of the task's scale.
STEP = 0.002  # between the points of a stroke
IDLE = 0.005  # at either end, whatever stays this close to it is idle
QUIET = 0.0003  # noise is smoothed down to this
SAMPLES = 10_000  # longer recordings are averaged down to this, for each lap expected
SLOW = 4.0  # time beyond this many times the local median is standing still
NEIGHBOURS = 25  # steps in that median
SHORTEST_PAUSE = 0.15  # s


@dataclass(frozen=True)
class Stroke:
    """One demonstration, or one lap of it.

    Attributes:
        points: (N, d).
        arcs: (N,) length up to each point.
        clock: (N,) seconds of motion up to each point, without the pauses.
        pauses: (P, 2) the arc and the seconds of each pause.
    """

    name: str
    points: Array
    arcs: Array
    clock: Array
    pauses: Array

    @property
    def length(self) -> float:
        return float(self.arcs[-1])

    def at(self, arcs: Array) -> Array:
        """(..., d) the points at these lengths."""
        return interpolate(arcs, self.arcs, self.points)

    def evenly(self, count: int) -> Array:
        """(count, d) points at equal steps."""
        return self.at(np.linspace(0.0, self.length, count))


def make_stroke(name: str, times: Array, curve: Array, scale: float, laps: int = 1) -> Stroke:
    """Clean the samples `curve` (N, d) at `times` (N,), which may hold up to `laps` laps."""
    times, curve = _even(*_without_idle_ends(times, curve, IDLE * scale), laps * SAMPLES)
    curve, noise = _denoise(curve, QUIET * scale)
    if math.hypot(*np.ptp(curve, axis=0)) < 12 * noise:
        raise DemonstrationError(f"{name} is motionless: it holds nothing but noise")
    step = max(STEP * scale, 4 * noise)
    times, curve = _steps(times, curve, step, max(IDLE * scale, step))
    arcs = arc_lengths(curve)
    seconds, pauses = _split_pauses(arcs, np.diff(times))
    return Stroke(name, curve, arcs, np.append(0.0, seconds.cumsum()), pauses)


def _without_idle_ends(times: Array, curve: Array, idle: float) -> tuple[Array, Array]:
    left = np.linalg.norm(curve - curve[0], axis=1) > idle
    away = np.linalg.norm(curve - curve[-1], axis=1) > idle
    first, last = max(left.argmax() - 1, 0), len(curve) - away[::-1].argmax() + 1
    if last - first < 3:
        return times, curve
    kept = curve[first:last].copy()
    kept[[0, -1]] = curve[[0, -1]]
    return times[first:last], kept


def _even(times: Array, curve: Array, most: int) -> tuple[Array, Array]:
    """At most about `most` samples at an even rate."""
    typical = round((times[-1] - times[0]) / np.median(np.diff(times))) + 1
    even = np.linspace(times[0], times[-1], min(max(typical, 2), max(len(times), most)))
    curve, block = interpolate(even, times, curve), len(even) // most
    if block < 2:
        return even, curve
    count = len(even) // block
    means = curve[: count * block].reshape(count, block, -1).mean(axis=1)
    means[[0, -1]] = curve[[0, -1]]
    return even[: count * block : block], means


def _denoise(curve: Array, quiet: float) -> tuple[Array, float]:
    """Smooth no more than the noise calls for, so clean corners stay. Also the noise left."""
    if len(curve) < 30:
        return curve, 0.0
    # The sixth difference of a smooth motion is about zero, and that of unit noise is 30.
    noise = float(np.median(np.linalg.norm(np.diff(curve, 6, axis=0), axis=1))) / 30
    sigma = min(0.3 * (noise / quiet) ** 2, len(curve) / 50)
    while sigma > 0.5:
        anchored, count = curve.copy(), int(3 * sigma) + 2
        for end, samples in ((0, curve[:count]), (-1, curve[: -count - 1 : -1])):
            anchored[end] = np.polyfit(np.arange(count), samples, 1)[1]
        smoothed = smooth(anchored, sigma)
        if np.linalg.norm(smoothed - curve, axis=1).mean() < 1.5 * noise:
            return smoothed, noise / math.sqrt(3.5 * sigma)
        sigma /= 1.5
    return curve, 0.0


def _steps(times: Array, curve: Array, step: float, idle: float) -> tuple[Array, Array]:
    """Points about `step` apart. Standing still adds no length, however noisy it is."""
    splits = np.ceil(3 * np.diff(arc_lengths(curve)) / step).clip(1, 1000)
    knots = np.append(0.0, splits.cumsum())
    fine = np.arange(knots[-1] + 1)
    times, curve = np.interp(fine, knots, times), interpolate(fine, knots, curve)
    rows = curve.tolist()
    kept = [0]
    for index, row in enumerate(rows):
        if math.dist(row, rows[kept[-1]]) > (step if len(kept) > 1 else idle):
            kept.append(index)
    while len(kept) > 1 and math.dist(rows[kept[-1]], rows[-1]) < idle:
        kept.pop()
    kept.append(len(rows) - 1)
    return times[kept], curve[kept]


def _split_pauses(arcs: Array, seconds: Array) -> tuple[Array, Array]:
    """Split the seconds of each step into motion and pauses. Those at the ends are idle time."""
    lengths = np.diff(arcs) + 1e-12 * arcs[-1] + 1e-300
    usual = median_filter(seconds / lengths, NEIGHBOURS, mode="mirror") * lengths
    excess = np.maximum(seconds - SLOW * usual, 0.0)
    runs, count = label(excess > 0)
    seconds, pauses = seconds.copy(), []
    totals = np.bincount(runs, excess)
    for run in range(1, count + 1):
        at_end = run in (runs[0], runs[-1])
        if at_end or totals[run] > SHORTEST_PAUSE:
            within = runs == run
            seconds[within] -= excess[within]
            if not at_end:
                pauses.append((np.average(arcs[:-1][within], weights=excess[within]), totals[run]))
    return seconds, np.array(pauses).reshape(-1, 2)
