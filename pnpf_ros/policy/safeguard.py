"""The sampling safeguard (section III-E), for where the terms' gradients cancel."""

from collections.abc import Callable
from functools import cache

import numpy as np

from pnpf_ros.core.arrays import Array

CANDIDATES = 32  # directions that are tried, in opposite pairs


def best_direction(potential: Callable[[Array], float], dimensions: int) -> Array:
    """(d,) the unit direction after a step in which `potential` is lowest; zero if none helps."""
    return min(_directions(dimensions), key=potential)


@cache
def _directions(dimensions: int) -> list[Array]:
    # Always the same sample, so that a replay repeats a run exactly.
    half = np.random.default_rng(0).normal(size=(CANDIDATES // 2, dimensions))
    half /= np.linalg.norm(half, axis=1, keepdims=True)
    return [np.zeros(dimensions), *half, *-half]
