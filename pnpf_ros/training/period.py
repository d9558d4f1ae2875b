"""Finding where a recording repeats, and after how long."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import label
from scipy.spatial.distance import cdist

from pnpf_ros.core.arrays import Array
from pnpf_ros.training.curves import size_of, unit
from pnpf_ros.training.warping import dtw_matches

# Shares of the lap's size.
REPEATS = 0.08  # one lap is this close to the next, in the mean,
STRAYS = 0.25  # and nowhere further than this
EXACT = 0.015  # a closer match than this says no more
SHORTEST = 15  # steps in a lap
OVERLAP = 0.2  # share of a lap that must be seen again
COVERS = 0.35  # share of the recording that must repeat; the rest leads to the loop and from it
BETTER = 3.0  # a longer lap is taken if it matches this many times as well


class Period(NamedTuple):
    """In steps: where the repeating begins, one lap, and all that repeats; and how well it does."""

    start: int
    lag: int
    span: int
    mismatch: float


def find_period(curve: Array) -> Period | None:
    """The shortest lap that explains as much of `curve` (N, d), at even steps, as any does."""
    distances = cdist(curve, curve)
    lags = np.arange(SHORTEST - 1, math.ceil(len(curve) / (1 + OVERLAP)) + 1)
    if len(lags) < 3:
        return None
    costs, starts = np.array(
        [_best_window(distances.diagonal(lag), lag) for lag in lags.tolist()]
    ).T
    dips = 1 + np.flatnonzero((costs[1:-1] <= costs[:-2]) & (costs[1:-1] < costs[2:]))
    tried = (_try(curve, distances, int(starts[i]), int(lags[i]), costs[i]) for i in dips)
    found = [period for period in tried if period and period.span > COVERS * len(curve)]
    if not found:
        return None
    best, *longer = (p for p in found if p.span > 0.8 * max(other.span for other in found))
    for period in longer:  # two rounds that differ on purpose are one lap
        if BETTER * max(period.mismatch, EXACT) < best.mismatch and period.span > 1.8 * period.lag:
            best = period
    return best


def _best_window(apart: Array, lag: int) -> tuple[float, int]:
    """The least mean of `apart` over one lap, or over all of it if that is less, and where."""
    width, sums = min(lag, len(apart)), np.append(0.0, apart.cumsum())
    means = (sums[width:] - sums[:-width]) / width
    return float(means.min()), int(means.argmin())


def _try(curve: Array, distances: Array, start: int, lag: int, cost: float) -> Period | None:
    size = size_of(curve[start : start + lag])
    if cost > 3 * REPEATS * size:
        return None
    # How near each point is to the next lap, which may be a little longer or shorter.
    rows = np.arange(len(curve) - lag)[:, None]
    columns = np.minimum(rows + lag + np.arange(-(lag // 8), lag // 8 + 1), len(curve) - 1)
    near = distances[rows, columns].min(axis=1)
    runs = label(near < STRAYS * size)[0]
    run = np.flatnonzero((runs == runs[start]) & (runs > 0))
    if len(run) < min(lag, len(rows) - start) - 1:
        return None
    step = float(np.linalg.norm(curve[start + 1] - curve[start]))
    first = int(run[np.argmax(near[run] <= max(2 * np.median(near[run]), 0.6 * step))])
    second = curve[start + lag : start + 2 * lag] / size
    pair = (curve[start : start + len(second)] / size, second)
    a, b = (np.hstack([c, 0.05 * unit(np.gradient(c, axis=0))]) for c in pair)
    apart = np.linalg.norm(a - b[dtw_matches([(a, b)])[0].round().astype(int)], axis=1)
    if apart.mean() > REPEATS + 0.25 * step / size:
        return None
    return Period(first, lag, len(run) + lag, float(np.sqrt(np.mean(apart**2))))
