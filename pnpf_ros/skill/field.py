"""The two neural fields at one phase, with their gradients in closed form.

Each field is an MLP with one hidden layer of squared ReLUs, whose weights the hypernetwork made
from the phase (section III-E). Its input is the deviation from the nominal point. The same
function runs under torch for training and under NumPy for control.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

Tensor = Any  # a NumPy array or a torch tensor


class FieldWeights(NamedTuple):
    """The weights at one phase, or with leading axes at several.

    The hidden units of both fields share one layer. No bias is above zero, so on the nominal
    path both energies vanish and the nominal gradient is `slope`.
    """

    inner: Tensor  # (d, H)
    bias: Tensor  # (H,), or (..., 1, H)
    slope: Tensor  # (d,), or (..., 1, d): the nominal field's linear part


class Heads(NamedTuple):
    """The output layers, the same at every phase: what each hidden unit adds to each field."""

    nominal: Tensor  # (H,)
    safety: Tensor  # (H,), none below zero: the safety field is convex, with no false minimum


def head_signs(nominal_units: int, units: int) -> tuple[list[float], list[float]]:
    """The values of `Heads`: the first units bend the nominal field, the rest wall the safe set."""
    walls = units - nominal_units
    bends = [(-1.0) ** unit for unit in range(nominal_units)]
    return bends + [0.0] * walls, [0.0] * nominal_units + [1.0] * walls


def forward(
    weights: FieldWeights,
    heads: Heads,
    deviation: Tensor,
    matmul: Callable[[Tensor, Tensor], Tensor],
    dot: Callable[[Tensor, Tensor], Tensor],
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Evaluate both fields at `deviation`, `(d,)` or `(..., n, d)`.

    `matmul` and `dot` (over the last axis) are the array library's.

    Returns:
        The nominal energy less its value at the nominal point, and its gradient; half the
        squared distance outside the safe set, and its gradient.
    """
    inner, bias, slope = weights
    hidden = matmul(deviation, inner) + bias
    hidden = hidden + abs(hidden)  # twice the ReLU, in operators that both libraries have
    bends, walls = hidden * heads.nominal, hidden * heads.safety
    outer = inner.swapaxes(-1, -2)
    return (
        dot(deviation, slope) + 0.25 * dot(bends, hidden),
        slope + matmul(bends, outer),
        0.25 * dot(walls, hidden),
        matmul(walls, outer),
    )
