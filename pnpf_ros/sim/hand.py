"""A synthetic teacher, so that teaching can be tried without a robot."""

import numpy as np

from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.rotations import exp, multiply

DURATION = 3.0  # s


def hop(start: Vector, fraction: float, seed: int) -> Vector:
    """The tool's pose (7,) `fraction` of the way through a hop of 25 cm from the pose `start`.

    The tool rises, crosses along y of the frame of `start`, turns by 0.5 rad and comes down. The
    seed varies the way by about a centimetre, but not its ends.
    """
    u = min(max(fraction, 0.0), 1.0)
    along = u * u * (3.0 - 2.0 * u)
    sway, extra = np.random.default_rng(seed).normal(0.0, 0.008, 2)
    arch = float(np.sin(np.pi * along))
    offset = (sway * arch, 0.25 * along, (0.1 + extra) * arch)
    position = [float(a + b) for a, b in zip(start[:3], offset, strict=True)]
    return (*position, *multiply(exp((0.0, 0.0, 0.5 * along)), start[3:]))
