"""What the speed benchmark compares us with."""

import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from pnpf_ros.core.errors import require
from pnpf_ros.policy.rollout import Rollout

CONDOR_STEPS, CONDOR_BATCH, TIMED_STEPS = 41_000, 250, 300
CONDOR_LAYERS = (14, *[300] * 7, 7)  # 0.55 M parameters


def cartesian_dmp(path: Rollout) -> Callable[[int], object]:
    """One step after another of the compiled CartesianDMP, with 50 weights, fitted to `path`."""
    require("movement_primitives.dmp_fast", "bench")  # without it, the DMP falls back to Python
    dt, poses = float(path.times[1]), path.states[:, [0, 1, 2, 6, 3, 4, 5]]
    dmp = require("movement_primitives.dmp", "bench").CartesianDMP(
        path.times[-1], dt, n_weights_per_dim=50
    )
    dmp.imitate(path.times, poses)
    dmp.configure(start_y=poses[0], goal_y=poses[-1])
    state: Any = (poses[0].copy(), np.zeros(6))

    def step(_tick: int) -> None:
        nonlocal state
        state = dmp.step(*state)

    return step


def condor_seconds() -> float:
    """Seconds for CONDOR's schedule on an MLP of its size, extrapolated from 300 steps."""
    torch = require("torch", "train")
    layers = [
        x for a, b in pairwise(CONDOR_LAYERS) for x in (torch.nn.Linear(a, b), torch.nn.GELU())
    ]
    network = torch.nn.Sequential(*layers[:-1])
    optimiser, batch = torch.optim.AdamW(network.parameters()), torch.randn(CONDOR_BATCH, 14)
    stamps = []
    for _ in range(TIMED_STEPS + 11):  # ten to warm up
        optimiser.zero_grad()
        (network(batch) - batch[:, :7]).square().mean().backward()
        optimiser.step()
        stamps.append(time.perf_counter())
    return (stamps[-1] - stamps[10]) * CONDOR_STEPS / TIMED_STEPS
