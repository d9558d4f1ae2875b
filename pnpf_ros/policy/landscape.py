"""The potential at one phase, for pictures like the paper's figure 4."""

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.ops import MANY
from pnpf_ros.policy.flow import Flow
from pnpf_ros.policy.track import Track
from pnpf_ros.skill.model import Model


def landscape(model: Model, states: Array, phase: float) -> tuple[Array, Array, Array]:
    """The energies (N,) of `states` (N, d) at a phase from 1 to 0, in the unit of the state.

    Returns:
        The nominal energy, the safety energy with the lateral term, and their sum. The nominal
        field means little beyond `model.radius` from the path.
    """
    flow = Flow(Track(model), speed=1.0, cycles=1.0)
    progress = np.full(len(states), (1.0 - phase) * model.arcs[-1])
    near = model.points[np.searchsorted(model.arcs[:-1], progress[0])].tolist()
    points = model.geometry.embed(list(states.T), near, MANY)
    flow.reset(points, progress)
    flow.observe(points, 0.0)
    nominal, safety = flow.energies()
    return nominal, safety, nominal + safety
