"""Training and the policy step, from small inputs to ten times the usual size."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pnpf_ros.benchmarks import timing
from pnpf_ros.benchmarks.tables import print_table
from pnpf_ros.core.obstacles import Column
from pnpf_ros.policy.policy import Policy
from pnpf_ros.policy.rollout import rollout
from pnpf_ros.sim.tasks import wobble
from pnpf_ros.skill.model import Model, load

# Demonstrations, samples in each, dimensions and loops.
CASES = (
    (6, 1000, 6, 1),
    (1, 1000, 6, 1),
    (60, 1000, 6, 1),
    (200, 1000, 6, 1),
    (6, 100, 6, 1),
    (6, 100_000, 6, 1),
    (60, 100_000, 6, 1),
    (6, 1000, 2, 1),
    (6, 1000, 14, 1),
    (6, 10_000, 6, 30),
)
OBSTACLE_COUNTS = (0, 1, 10, 100)
SECONDS_A_LOOP = 5.0  # a hand's pace
TICK = 0.002  # s: the controller at its highest rate
SETUP = "import numpy, pnpf_ros.training.train, pnpf_ros.training.build"
TRAIN = "pnpf_ros.train(numpy.load(path), 'euclidean', {}).save('model.npz')"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--small", action="store_true", help="only the usual size")


def run(args: argparse.Namespace) -> int:
    models: list[Model] = []
    header = ["Demonstrations", "Samples", "Dimensions", "Loops"]
    header += ["`train`", "Peak memory", "`pnpf train`", "Model file", "Step"]
    print_table(header, _training_rows(CASES[: 1 if args.small else None], models))
    print_table(["Obstacles", "Step, median", "p99", "Longest"], _obstacle_rows(models[0]))
    return 0


def _training_rows(
    cases: tuple[tuple[int, ...], ...], models: list[Model]
) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for count, samples, dimensions, loops in cases:
        t, dt = np.linspace(0, 1, samples), SECONDS_A_LOOP * loops / samples
        curve = 0.3 * np.outer(t, rng.normal(size=dimensions))
        curve[:, :2] += 0.3 * np.column_stack([f(2 * np.pi * loops * t) for f in (np.sin, np.cos)])
        arrays = [curve + wobble(samples, rng, (0.005,) * dimensions) for _ in range(count)]
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "demos.npy"), arrays)
            seconds, memory = timing.script(SETUP, TRAIN.format(dt), path, folder)
            flags = ("--space", "euclidean", "--dt", dt, "-o", "model.npz")
            whole = timing.command("-m", "pnpf_ros", "train", path, *flags, folder=folder)
            size = Path(folder, "model.npz").stat().st_size
            models.append(load(Path(folder, "model.npz")))
        step = np.median(_step_times(models[-1], []))
        times = (f"{seconds:.1f} s", f"{memory:.0f} MB", f"{whole:.1f} s", f"{size / 1e6:.1f} MB")
        yield [count, f"{samples:,}", dimensions, loops, *times, f"{1e6 * step:.0f} µs"]


def _obstacle_rows(model: Model) -> Iterator[list[object]]:
    """Columns strewn over the task's area; the first stands on the path."""
    rng = np.random.default_rng(0)
    low, high = model.path[:, :2].min(axis=0), model.path[:, :2].max(axis=0)
    strewn = rng.uniform(low, high, (max(OBSTACLE_COUNTS), 2))
    centres = [model.path[len(model.path) // 2, :2], *strewn]
    for count in OBSTACLE_COUNTS:
        times = _step_times(model, [Column(tuple(c), 0.01 * model.extent) for c in centres[:count]])
        yield [count, *(f"{1e6 * x:,.0f} µs" for x in np.percentile(times, [50, 99, 100]))]


def _step_times(model: Model, obstacles: list[Column]) -> np.ndarray:
    states, policy = rollout(model, model.start, TICK, obstacles=obstacles).states, Policy(model)
    return timing.in_turn([lambda n: policy.step(states[n], TICK, obstacles)], len(states))[0]
