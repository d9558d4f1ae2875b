"""The sampling safeguard (section III-E), for where the terms' gradients cancel."""

from collections.abc import Callable
from functools import cache

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.ops import Number, Ops

CANDIDATES = 32


def best_direction(potential: Callable[[Array], Number], like: Array, ops: Ops) -> Array:
    """The sampled unit direction whose one-step rollout lowers `potential` most, or else zero.

    Args:
        potential: The potential after one step in a direction.
        like: A vector of the right shape, `(d,)` or `(d, batch)`.
    """
    best = np.zeros_like(like)
    lowest = potential(best)
    for direction in _directions(len(like)).reshape(CANDIDATES, -1, *[1] * (like.ndim - 1)):
        energy = potential(direction)
        best, lowest = ops.where(energy < lowest, direction, best), ops.min(energy, lowest)
    return best


@cache
def _directions(dimensions: int) -> Array:
    # Always the same sample, so that a replay repeats a run exactly.
    half = np.random.default_rng(0).normal(size=(CANDIDATES // 2, dimensions))
    half /= np.linalg.norm(half, axis=1, keepdims=True)
    return np.concatenate([half, -half])
