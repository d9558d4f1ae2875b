"""What varies along the nominal path: its speed, its spread, and how a start's offset fades."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pnpf_ros.core.ops import Array
from pnpf_ros.training.curves import arc_lengths
from pnpf_ros.training.nominal import Nominal

# Lengths are shares of the task's scale.
SMOOTHING = 0.012
SLOWEST = 0.01  # of the mean speed
LEAST_SPREAD = 0.003
TRUST = 4.0  # a straight fade counts as this many demonstrations
NARROWING = 1.5  # the offset's share is at most this many times the spread's


def paces(nominal: Nominal, clock: Array, scale: float, periodic: bool) -> Array:
    """(K,) the speed in each cell, from `clock` (K + 1,), the seconds of motion up to each point."""
    arcs = arc_lengths(nominal.points)
    lengths = np.diff(arcs)
    seconds = _blur(np.diff(clock), arcs, SMOOTHING * scale, periodic)
    mean = arcs[-1] / clock[-1]
    pace = _blur(lengths, arcs, SMOOTHING * scale, periodic) / np.maximum(seconds, 1e-300)
    return np.clip(pace, SLOWEST * mean, mean / SLOWEST)


def spreads(offsets: Array, scale: float) -> Array:
    """(K,) the root-mean-square length of `offsets` (M, K + 1, d), the strokes less the path."""
    return np.sqrt((offsets[:, :-1] ** 2).sum(axis=2).mean(axis=0) + (LEAST_SPREAD * scale) ** 2)


def lanes(nominal: Nominal, offsets: Array, scale: float) -> Array:
    """(K,) the share of a start's offset to keep: what the strokes kept, leaning to a line."""
    arcs = arc_lengths(nominal.points)
    centred = offsets[:, :-1] - offsets[:, :-1].mean(axis=0)
    starts = centred[:, 0]
    kept = np.einsum("mkd,md->k", centred, starts) / ((starts**2).sum() + 1e-12 * scale**2)
    left = 1.0 - arcs[:-1] / arcs[-2]
    weight = (len(offsets) - 1) / (len(offsets) - 1 + TRUST)
    share = weight * np.clip(kept, 0.0, 1.0) + (1 - weight) * left
    # Where the demonstrations come together, as at a socket, so must the arm.
    spread = spreads(offsets, scale)
    return np.minimum.reduce([share, NARROWING * spread / spread[0], 4 * left])


def _blur(values: Array, arcs: Array, length: float, periodic: bool) -> Array:
    sigma = length / arcs[-1] * len(values)
    return gaussian_filter1d(values, sigma, mode="wrap" if periodic else "reflect")
