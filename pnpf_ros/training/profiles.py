"""What varies along the nominal path: its speed, its spread, and how a start's offset fades."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pnpf_ros.core.arrays import Array
from pnpf_ros.training.curves import arc_lengths, smooth
from pnpf_ros.training.nominal import Nominal

# Lengths are shares of the task's scale.
SMOOTHING = 0.012
SLOWEST = 0.01  # of the mean speed
FASTEST = 3.0  # times the speed that holds 98% of the time: more is a jump of the sensor
LEAST_SPREAD = 0.003
RIDGE = 1.5  # times the variance of the starts,
VAGUE = 0.02  # plus the square of this: starts that differ by less say little about the way
LANE_SMOOTHING = 0.04
CLOSING = 1 / 6  # share of the path in which all lanes come together at the goal


def paces(nominal: Nominal, clock: Array, scale: float, periodic: bool) -> Array:
    """(K,) the speed in each cell, from `clock` (K + 1,): seconds of motion up to each point."""
    arcs = arc_lengths(nominal.points)
    lengths = np.diff(arcs)
    mean, sigma = arcs[-1] / clock[-1], SMOOTHING * scale / arcs[-1] * len(lengths)
    mode = "wrap" if periodic and not len(nominal.stops) else "reflect"
    # Each stretch between stops by itself: the way out may be much quicker than the way in.
    pieces = np.split(np.column_stack([lengths, np.diff(clock)]), nominal.stops)
    blurred = np.vstack([gaussian_filter1d(p, sigma, axis=0, mode=mode) for p in pieces if len(p)])
    pace = blurred[:, 0] / np.maximum(blurred[:, 1], 1e-300)
    usual_top = np.percentile(
        pace[np.searchsorted(clock[1:-1], np.linspace(0, clock[-1], 500))], 98
    )
    return np.clip(pace, SLOWEST * mean, FASTEST * usual_top)


def spreads(offsets: Array, scale: float) -> Array:
    """(K,) the root-mean-square length of `offsets` (M, K + 1, d), the strokes less the path."""
    return np.sqrt((offsets[:, :-1] ** 2).sum(axis=2).mean(axis=0) + (LEAST_SPREAD * scale) ** 2)


def lanes(nominal: Nominal, offsets: Array, scale: float) -> Array:
    """(K, d, d) how a start's offset carries on, by ridge regression over the strokes' `offsets`.

    Where they do not say, it fades along the path, and sooner where they come together.
    """
    arcs, spread = arc_lengths(nominal.points), spreads(offsets, scale)
    left = 1.0 - arcs[:-1] / arcs[-1]
    fading = left**2 * np.minimum(1.0, spread / spread[0])
    centred = offsets[:, :-1] - offsets[:, :-1].mean(axis=0)
    starts, identity = centred[:, 0], np.eye(offsets.shape[2])
    ridge = RIDGE * ((starts**2).sum() / len(starts) + (VAGUE * scale) ** 2)
    weights = np.linalg.solve(starts.T @ starts + ridge * identity, starts.T)
    learned = weights @ (centred - fading[:, None] * starts[:, None]).swapaxes(0, 1)
    maps = smooth(
        fading[:, None, None] * identity + learned, LANE_SMOOTHING * scale / arcs[-1] * len(left)
    )
    return (maps * np.minimum(1.0, left / CLOSING)[:, None, None]).astype(np.float32)
