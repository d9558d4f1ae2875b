"""Synthetic stand-ins for the paper's unpublished CHAR sets.

Each shape runs along one stretch twice, at the same speed, and leaves it differently each time,
so neither position nor velocity says how to go on.
"""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import CubicSpline

from pnpf_ros.benchmarks.datasets import Task
from pnpf_ros.core.arrays import arc_lengths
from pnpf_ros.sim.tasks import wobble

_SHARED = [(-30, 0), (-15, 0), (0, 0), (15, 0), (30, 0)]
_OVER = [(60, 15), (55, 55), (0, 70), (-55, 55), (-60, 15)]
_UNDER = [(x, -y) for x, y in _OVER]
_CURL = [(55, 10), (55, 35), (30, 30), (45, -25), (-10, -45), (-60, -20)]
SHAPES = {
    "hook": [(-110, -40), (-60, -5), *_SHARED, *_OVER, *_SHARED, (65, -15), (80, -60)],
    "spectacles": [(-110, 0), *_SHARED, *_OVER, *_SHARED, *_UNDER, *_SHARED, (110, 0)],
    "curl": [(-90, 60), (-60, 12), *_SHARED, *_CURL, *_SHARED, (70, -5), (110, -30)],
}
PERIODIC_SHAPES = {
    "theta": [*_SHARED, *_OVER, *_SHARED, *_UNDER],
    "bow": [*_SHARED, *_CURL, *_SHARED, *_OVER],
}
LAPS = 3


def char(periodic: bool) -> Iterator[Task]:
    """Seven seeded demonstrations of each shape, in millimetres; if periodic, of three laps."""
    rng = np.random.default_rng(0)
    for name, corners in (PERIODIC_SHAPES if periodic else SHAPES).items():
        points = np.array(corners + corners[:periodic], dtype=float)
        arcs = arc_lengths(points)
        curve = CubicSpline(arcs / arcs[-1], points, bc_type="periodic" if periodic else "natural")
        laps, arrays = LAPS if periodic else 1, []
        for _ in range(7):
            samples = round(laps * rng.uniform(450, 550))
            travelled = np.exp(wobble(samples, rng, (0.15,))[:, 0]).cumsum()
            shares = (travelled - travelled[0]) / np.ptp(travelled)
            arrays.append(curve(laps * shares) + wobble(samples, rng, (2.0, 2.0)))
        yield Task(name, arrays, "euclidean", 0.02, 4, laps)
