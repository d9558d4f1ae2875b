"""The two neural fields at one phase, with their gradients in closed form (section III-E).

Each is an MLP with one hidden layer of squared ReLUs, whose weights the hypernetwork made from the
phase. Its input is the deviation from the nominal point. Such a layer is convex, so neither field
has a false minimum. They run under torch for training and under NumPy for control.
"""

from typing import Any, NamedTuple

import numpy as np

from pnpf_ros.core.arrays import Array

Tensor = Any  # a NumPy array or a torch tensor


class Layer(NamedTuple):
    """One field's hidden layer at one phase, or with a leading axis at K of them.

    Its output is half the sum of its units' squares. For the nominal field that is what the linear
    part lacks, and for the safety field half the squared distance outside the region.
    """

    inner: Tensor  # (d, H), or (K, d, H)
    bias: Tensor  # (H,), or (K, 1, H); none above zero, so that all is flat on the nominal path

    def units(self, deviations: Tensor) -> Tensor:
        """(..., n, H) the hidden units at `deviations` (..., n, d)."""
        return (deviations @ self.inner + self.bias).clip(0.0)

    def gradients(self, deviations: Tensor) -> Tensor:
        """(..., n, d) the gradient of the output there."""
        return self.units(deviations) @ self.inner.swapaxes(-1, -2)


def hidden_layers(funnels: Array, walls: Array, offsets: Array, margin: float) -> dict[str, Array]:
    """`Model.inner` and `Model.bias`, from the weights (K, d, H) of the two fields' units.

    A wall has learned which way to face. It stands `margin` beyond the outermost of the `offsets`
    (K, G, d) from the path, so the region holds every demonstration and is as tight as they are.
    """
    touching = np.array([(o @ w).max(axis=0) for o, w in zip(offsets, walls, strict=True)])
    touching = np.maximum(touching, 0.0) + margin * np.linalg.norm(walls, axis=1)
    return {
        "inner": np.concatenate([funnels, walls], axis=2).astype(np.float32),
        "bias": -np.hstack([0.0 * funnels[:, 0], touching]).astype(np.float32),
    }
