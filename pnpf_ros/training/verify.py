"""The last step of training: a model that fails its own task is not handed over."""

import dataclasses

import numpy as np

from pnpf_ros.core.errors import TrainingError
from pnpf_ros.policy.rollout import rollout_many
from pnpf_ros.skill.model import Model
from pnpf_ros.training.curves import interpolate

STARTS = 8
# Shares of the task's scale.
STRIDE = 0.015  # the mean length of a step
ASTRAY = 0.05  # beyond the demonstrations' own distance from the path


def verify(model: Model) -> None:
    """Roll the model out from the demonstrations' starts. Raise `TrainingError` if one fails."""
    length = model.arcs[-1]
    steps = np.clip(length / model.scale / STRIDE, 150, 2500)
    starts = [model.start, *model.demonstrations[:STARTS, 0]]
    allowed = ASTRAY * model.scale + 4 * model.spreads.max()
    # Standing still proves nothing, however long the pauses are.
    brisk = dataclasses.replace(model, pauses=0 * model.pauses)
    for path in rollout_many(brisk, starts, dt=float(np.clip(brisk.duration / steps, 1e-6, 3600))):
        centres = interpolate((1 - path.phases) * length, model.arcs, model.points)
        apart = np.linalg.norm(model.geometry.points(path.states) - centres, axis=1)
        if not path.done:
            fault = f"stops {1 - path.phases[-1]:.0%} of the way through"
        elif not apart.max() < allowed:
            where = 1 - path.phases[apart.argmax()]
            fault = f"strays by {apart.max() / model.scale:.0%} of its size, {where:.0%} of the way"
        else:
            continue
        raise TrainingError(
            f"the trained model fails its own task: a rollout {fault}. Look at the demonstrations "
            "there, or train with more steps."
        )
