"""What the generator and the fields share: layers, the positional encoding and AdamW."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from pnpf_ros.core.arrays import Array

WARM_UP_STEPS = 10  # in which the rate rises, while Adam's averages are still poor
REPORT_STEPS = 10  # between reports, each of which is a chance to cancel
# The usual values, but for a shorter memory of the squares, as a run has few steps.
ADAMW: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "weight_decay": 1e-3, "eps": 1e-8}


class Linear:
    """A linear layer, drawn from our own generator so that torch's global one is left alone."""

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator, gain: float) -> None:
        self.weight = parameter(rng.normal(size=(inputs, outputs)) * gain / math.sqrt(inputs))
        self.bias = parameter(np.zeros(outputs))

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.bias, x, self.weight)


def tensor(values: Array) -> torch.Tensor:
    return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)


def parameter(values: Array) -> torch.Tensor:
    return tensor(values).requires_grad_()


def encode(t: Array, harmonics: int, periodic: bool) -> torch.Tensor:
    """(T, 2 harmonics) sines and cosines of `t` (T,), which repeat after 1 if `periodic`."""
    orders = np.arange(1, harmonics + 1)
    angles = (2 if periodic else 1) * np.pi * np.outer(t, orders)
    # Fainter high harmonics make the networks smooth wherever the data allow.
    return tensor(np.hstack([np.sin(angles), np.cos(angles)]) * np.tile(2 / orders**0.5, 2))


def optimise(
    parameters: list[torch.Tensor],
    loss: Callable[[], torch.Tensor],
    steps: int,
    rate: float,
    report: Callable[[float], None],
) -> None:
    """Minimise `loss` by AdamW with a cosine schedule, reporting the share that is done."""
    means, squares = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
    counts = [torch.zeros(()) for _ in parameters]
    for step in range(steps):
        gradients = list(torch.autograd.grad(loss(), parameters))
        share = min((step + 1) / WARM_UP_STEPS, 0.5 + 0.5 * math.cos(math.pi * step / steps))
        state: tuple[Any, ...] = (parameters, gradients, means, squares, [], counts)
        # The function, not the class, whose first use imports torch's compiler for 2 s.
        with torch.no_grad():
            adamw(*state, lr=rate * share, amsgrad=False, maximize=False, **ADAMW)
        if step % REPORT_STEPS == 0:
            report(step / steps)


@contextmanager
def one_thread() -> Iterator[None]:
    """Networks this small gain nothing from threads, and a controller may need the other cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
