"""The few operations that differ between one state and a batch of states.

The control law is written once, on *components*: each is a Python float for one state, where
NumPy's call overhead would dominate, or a `(batch,)` array for many. A vector is then a sequence
of components, or an array of shape `(d,)` or `(d, batch)`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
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
    clip: Callable[..., Number]
    where: Callable[..., Number]
    any: Callable[..., Any]
    dot: Callable[..., Number]
    split: Callable[..., Vector]


# The lambdas are about twice as fast as the built-in min and max.
ONE = Ops(
    math.sqrt,
    math.sin,
    math.cos,
    math.atan2,
    min=lambda a, b: a if a < b else b,
    max=lambda a, b: a if a > b else b,
    clip=lambda x, low, high: low if x < low else high if x > high else x,
    where=lambda condition, yes, no: yes if condition else no,
    any=bool,
    dot=lambda a, b: float(a.dot(b)),
    split=np.ndarray.tolist,
)
MANY = Ops(
    np.sqrt,
    np.sin,
    np.cos,
    np.arctan2,
    min=np.minimum,
    max=np.maximum,
    clip=lambda x, low, high: np.minimum(np.maximum(x, low), high),
    where=np.where,
    any=np.count_nonzero,
    dot=lambda a, b: np.einsum("i...,i...->...", a, b),
    split=list,
)
