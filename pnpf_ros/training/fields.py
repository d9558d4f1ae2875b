"""Fitting the hypernetwork that makes the fields' weights from the phase (section III-E)."""

from collections.abc import Callable

import numpy as np
import torch

from pnpf_ros.core.arrays import Array
from pnpf_ros.skill.field import FieldWeights, Heads, forward, head_signs
from pnpf_ros.training.curves import unit
from pnpf_ros.training.networks import Layer, encode, optimise, tensor
from pnpf_ros.training.targets import Targets

NOMINAL_UNITS = 8
HARMONICS, HIDDEN = 24, 64
RATE, BATCH_PHASES, BATCH_STATES = 0.01, 48, 32
ON_PATH = 3.0  # weight of the nominal gradient on the path itself, where the arm mostly is
# In units of the task's scale:
REACH = 0.03  # a typical bias; errors are measured against it
SOFT = 0.02  # the smoothing of the safety energy near zero


class Hypernetwork:
    """From the encoded phase to `FieldWeights`, in each cell's own axes."""

    def __init__(self, dimensions: int, rng: np.random.Generator) -> None:
        self._dimensions = dimensions
        # The safety units begin facing every way, or some way out would never get a wall.
        walls = np.vstack(
            [np.eye(dimensions), -np.eye(dimensions), rng.normal(size=(8, dimensions))]
        )
        bends = 0.3 * rng.normal(size=(NOMINAL_UNITS, dimensions))
        start = np.vstack([bends, 0.5 * unit(walls)]).T
        self.units = start.shape[1]
        self.heads = Heads(*tensor(np.array(head_signs(NOMINAL_UNITS, self.units))))
        self._hidden = Layer(2 * HARMONICS, HIDDEN, rng, gain=1.0)
        self._output = Layer(HIDDEN, start.size + self.units + dimensions, rng, gain=0.0)
        with torch.no_grad():
            self._output.bias[: start.size] = tensor(start.ravel())
        self.parameters = [p for x in (self._hidden, self._output) for p in (x.weight, x.bias)]

    def __call__(self, features: torch.Tensor) -> FieldWeights:
        output = self._output(0.25 * self._hidden(features).tanh())
        inner, bias, slope = output.split(
            [self._dimensions * self.units, self.units, self._dimensions], 1
        )
        return FieldWeights(
            inner.view(len(features), self._dimensions, self.units),
            -REACH * torch.nn.functional.softplus(4 * bias - 1)[:, None],
            slope[:, None],
        )


def fit_fields(
    targets: Targets,
    phases: Array,
    periodic: bool,
    steps: int,
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> FieldWeights:
    """Fit values and gradients, and return the weights for the K cells at `phases` (K,)."""
    count, states, dimensions = targets.deviations.shape
    network = Hypernetwork(dimensions, rng)
    features = encode(phases, HARMONICS, periodic)
    trained = features[targets.cells]
    distances = np.linalg.norm(targets.deviations, axis=2)
    root = np.hypot(SOFT, targets.outside)
    columns = [
        targets.deviations,
        targets.nominal_gradients,
        targets.outward * (targets.outside / root)[..., None],
        # Far out, the projection is ambiguous and the safety energy does the steering.
        np.stack([targets.nominal, root, 1 / (1 + (distances / REACH) ** 2)], axis=2),
    ]
    data, along = tensor(np.concatenate(columns, axis=2)), tensor(np.eye(dimensions)[0])

    def loss() -> torch.Tensor:
        rows = torch.from_numpy(rng.permutation(count)[:BATCH_PHASES])
        first = rng.integers(states - BATCH_STATES + 1)
        batch = data[rows, first : first + BATCH_STATES]
        deviations, uphill, outward, rest = batch.split([dimensions] * 3 + [3], dim=2)
        nominal, safety, weight = rest.unbind(2)
        weights = network(trained[rows])
        a, da, b, db = forward(weights, network.heads, deviations, torch.matmul, _dot)
        b = (SOFT**2 + 2 * b).sqrt()
        errors = weight * _error(a - nominal, da - uphill)
        errors = errors + _error(b - safety, db / b[..., None] - outward)
        return errors.mean() + ON_PATH * (weights.slope + along).square().sum(2).mean()

    optimise(network.parameters, loss, steps, RATE, report)
    with torch.no_grad():
        inner, bias, slope = (part.numpy() for part in network(features))
    return FieldWeights(inner, bias[:, 0], slope[:, 0])


def in_task_units(weights: FieldWeights, axes: Array, scale: float) -> FieldWeights:
    """The same fields, for deviations along the task's own axes and in its own unit."""
    # The nominal energy is a length, and the safety field a squared one.
    gains = np.where(np.arange(weights.bias.shape[1]) < NOMINAL_UNITS, scale**-0.5, 1.0)
    parts = (
        axes @ weights.inner * gains,
        weights.bias * scale * gains,
        np.einsum("kij,kj->ki", axes, weights.slope),
    )
    return FieldWeights(*(part.astype(np.float32) for part in parts))


def _error(value: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
    return (value / REACH).square() + gradient.square().sum(2)


def _dot(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a * b).sum(-1)
