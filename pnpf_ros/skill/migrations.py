"""From the checked fields of a model in an earlier format to those of the next."""

from typing import Any

import numpy as np

from pnpf_ros.core.spaces import make_space
from pnpf_ros.skill.field import hidden_layers


def from_version_1(parts: dict[str, Any]) -> dict[str, Any]:
    """Its walls stood loosely, since a spring held the arm to the path. They are moved up to its
    demonstrations. Its nominal units, of either sign, bent nothing and are silenced."""
    points, units = parts["points"], parts["nominal_units"]
    steps = np.diff(points, axis=0)
    tangents = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    shown = make_space(parts["space"], parts["lever"]).points(parts["demonstrations"])
    stored = np.linspace(0, len(steps), shown.shape[1]).astype(int)  # the points that they are at
    offsets = (shown - points[stored]).swapaxes(0, 1)[stored.searchsorted(np.arange(len(steps)))]
    funnels, walls = np.split(parts["inner"].astype(float), [units], axis=2)
    walls -= tangents[..., None] * (tangents[:, None] @ walls)
    return parts | hidden_layers(0.0 * funnels, walls, offsets, 0.0)


MIGRATIONS = {1: from_version_1}
