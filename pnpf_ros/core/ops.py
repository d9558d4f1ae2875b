"""The few operations that differ between one state and a batch of states.

The control law is written once, on *components*: each is a Python float for one state, where
NumPy's call overhead would dominate, or a `(batch,)` array for many.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Number = Any  # a float, or a (batch,) array
Vector = Sequence[Number]


class Ops(NamedTuple):
    """Elementwise operations on components."""

    sqrt: Callable[..., Number]
    sin: Callable[..., Number]
    cos: Callable[..., Number]
    atan2: Callable[..., Number]
    min: Callable[..., Number]
    max: Callable[..., Number]
    where: Callable[..., Number]
    any: Callable[..., Any]


def _choose(condition: bool, yes: Number, no: Number) -> Number:
    return yes if condition else no


ONE = Ops(math.sqrt, math.sin, math.cos, math.atan2, min, max, _choose, bool)
MANY = Ops(np.sqrt, np.sin, np.cos, np.arctan2, np.minimum, np.maximum, np.where, np.any)
