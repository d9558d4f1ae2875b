"""Synthetic demonstrations of the paper's three robot tasks, and the scene they take place in.

Pose tasks are in the frame `task`: metres, origin at the centre of the board, z up.
"""

from collections.abc import Callable

import numpy as np

from pnpf_ros.arm.ur import JOINTS
from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Array
from pnpf_ros.skill.demonstration import Demonstration

RATE = 125.0  # Hz, as a CB3 reports
CYLINDER = (0.0, 0.0)
CYLINDER_RADIUS, CYLINDER_HEIGHT = 0.025, 0.15
SOCKET = (0.2, 0.14, 0.03)
CUBE_SIDE = 0.035
CUBE_RADIUS = 0.035  # of the column round a cube: half its diagonal, and 1 cm for the tool
# The cubes' centres on the board. In each layout, at least two stand in the way.
CUBE_LAYOUTS = (
    ((-0.15, -0.105), (-0.02, 0.125), (0.19, -0.03)),
    ((-0.17, -0.075), (-0.125, 0.02), (0.075, 0.105)),
)
_LOOP = 0.1  # radius of the turn round the cylinder
_TOOL_DOWN = (1.0, 0.0, 0.0, 0.0)


def knotting(seed: int = 0) -> list[Demonstration]:
    """Six times: once round the cylinder, along one stretch again, then out and into the socket."""
    rng = np.random.default_rng(seed)
    angles = np.radians(np.linspace(-90, 320, 42))
    loop = [(_LOOP * np.cos(a), _LOOP * np.sin(a), 0.09, 0.3 * np.sin(a)) for a in angles]
    approach = [(-0.26, -0.1, 0.14, -0.3), (-0.15, -0.1, 0.1, -0.3), (-0.05, -0.1, 0.09, -0.3)]
    leave = [(0.11, -0.025, 0.09, -0.15), (0.17, 0.05, 0.105, 0.1), (*SOCKET[:2], 0.11, 0.4)]
    above = _smoothed(_evenly(np.array(approach + loop + leave), 1200), 25)
    down = np.linspace(above[-1], (*SOCKET, 0.4), 200)
    demos = []
    for number in range(6):
        transfer = _timed(above, rng.uniform(10.5, 12.5), rng)
        path = np.vstack([transfer, _timed(down, rng.uniform(2.0, 2.6), rng)[1:]])
        # The hand is loose on the way, and exact at the socket.
        loose = np.minimum(1.0, np.linalg.norm(path[:, :2] - SOCKET[:2], axis=1) / 0.1)[:, None]
        loose[: len(transfer) // 2] = 1.0
        path += loose * wobble(len(path), rng, (0.006, 0.006, 0.005, 0.04))
        path[:, :3] += np.exp(-np.arange(len(path)) / 200)[:, None] * rng.normal(0, 0.012, 3)
        tilt = loose * wobble(len(path), rng, (0.03, 0.03))
        demos.append(_poses(path[:, :3], np.hstack([tilt, path[:, 3:]]), f"knotting {number}", rng))
    return demos


def pouring(seed: int = 0) -> list[Demonstration]:
    """Six times, in joint space: carry a glass, tip it, wait, tip it back and set it down."""
    rng = np.random.default_rng(seed)
    take = (-0.25, -1.2, 1.9, -0.7, 1.3, 0.0)
    lifted = (-0.2, -1.35, 1.85, -0.5, 1.35, 0.0)
    over = (0.1, -1.33, 1.8, -0.47, 1.65, 0.0)
    tipped = (0.1, -1.31, 1.8, -0.49, 1.65, 1.5)
    placed = (0.25, -1.2, 1.9, -0.7, 1.8, 0.0)
    legs = [
        ((take, lifted, over), 4.0),
        ((over, tipped), 3.0),
        ((tipped, tipped), 2.0),
        ((tipped, over), 2.5),
        ((over, placed), 3.0),
    ]
    demos = []
    for number in range(6):
        path = np.vstack(
            [
                _timed(_smoothed(_evenly(np.array(via), 300), 25), s * rng.uniform(0.9, 1.1), rng)
                for via, s in legs
            ]
        )
        # The wobble goes with the distance covered, so a hand at rest is still.
        arcs = np.append(0.0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
        path += wobble(1000, rng, (0.01,) * 6)[(999 * arcs / arcs[-1]).astype(int)]
        path += rng.normal(0, 2e-5, path.shape)
        times, name = np.arange(len(path)) / RATE, f"synthetic pouring {number}"
        demos.append(Demonstration(times, path, "joint", "", JOINTS, name))
    return demos


def wiping(seed: int = 0) -> list[Demonstration]:
    """Twice, a few laps of a figure eight over a curved surface, with the tool square to it."""
    rng = np.random.default_rng(seed)
    demos = []
    for number, laps in enumerate((2.4, 3.2)):
        count = round(laps * rng.uniform(7.5, 8.5) * RATE)
        angle = 2 * np.pi * laps * np.linspace(0, 1, count) + wobble(count, rng, (0.1,))[:, 0]
        angle += 0.5 * np.pi - angle[0]
        x, y = 0.17 * np.sin(angle), 0.08 * np.sin(2 * angle)
        positions = np.column_stack([x, y, 0.07 - x**2]) + wobble(count, rng, (0.004, 0.004, 0.001))
        turns = np.column_stack([0 * x, 2 * x, 2.5 * y]) + wobble(count, rng, (0.02,) * 3)
        demos.append(_poses(positions, turns, f"wiping {number}", rng))
    return demos


TASKS: dict[str, Callable[[int], list[Demonstration]]] = {
    "knotting": knotting,
    "pouring": pouring,
    "wiping": wiping,
}
PERIODIC = ("wiping",)


def turns_wound(positions: Array) -> float:
    """How many times positions (N, 2 or more) in the task's frame go round the cylinder."""
    x, y = (positions[:, :2] - CYLINDER).T
    angles = np.unwrap(np.arctan2(y, x))
    return float(angles[-1] - angles[0]) / (2 * np.pi)


def _at(path: Array, shares: Array, knots: Array) -> Array:
    return np.column_stack([np.interp(shares, knots, column) for column in path.T])


def _evenly(path: Array, count: int) -> Array:
    """Equal steps in the first three coordinates, as far as those move."""
    steps = np.linalg.norm(np.diff(path[:, :3], axis=0), axis=1) + 1e-9
    return _at(path, np.linspace(0, 1, count), np.append(0.0, steps.cumsum()) / steps.sum())


def _smoothed(path: Array, half: int) -> Array:
    padded = np.pad(path, [(half, half), (0, 0)], mode="reflect", reflect_type="odd")
    window = np.hanning(2 * half + 1)
    return np.column_stack([np.convolve(c, window / window.sum(), "valid") for c in padded.T])


def _timed(path: Array, seconds: float, rng: np.random.Generator) -> Array:
    """Travel the path from rest to rest, at a speed that wavers."""
    times = np.linspace(0, seconds, round(seconds * RATE))
    ramp = np.sin(0.5 * np.pi * np.minimum(1.0, np.minimum(times, seconds - times))) ** 2
    travelled = (ramp * np.exp(wobble(len(times), rng, (0.1,))[:, 0])).cumsum()
    return _at(path, travelled / travelled[-1], np.linspace(0, 1, len(path)))


def wobble(count: int, rng: np.random.Generator, sizes: tuple[float, ...]) -> Array:
    """(count, len(sizes)) slow random waves, with these standard deviations."""
    waves = np.pi * np.outer(np.linspace(0, 1, count), np.arange(1, 7))
    basis = np.hstack([np.sin(waves), np.cos(waves)]) / np.sqrt(6)
    return basis @ rng.normal(0, sizes, (12, len(sizes)))


def _poses(positions: Array, turns: Array, name: str, rng: np.random.Generator) -> Demonstration:
    """A pose recording, with the tool turned from straight down by rotation vectors `turns`."""
    quaternions = [rotations.multiply(rotations.exp(turn), _TOOL_DOWN) for turn in turns.tolist()]
    states = np.hstack([positions + rng.normal(0, 3e-5, positions.shape), quaternions])
    times = np.arange(len(states)) / RATE
    return Demonstration(times, states, "pose", "task", name=f"synthetic {name}")
