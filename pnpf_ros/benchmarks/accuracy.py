"""How closely rollouts match demonstrations that the model has not seen (the paper's Table I)."""

import argparse
import math
from collections.abc import Iterator

import numpy as np

from pnpf_ros.benchmarks import datasets
from pnpf_ros.benchmarks.char import char
from pnpf_ros.benchmarks.datasets import Task
from pnpf_ros.benchmarks.metrics import orientation_errors, position_errors
from pnpf_ros.benchmarks.plots import plot_tasks
from pnpf_ros.benchmarks.tables import add_data_flag, add_plots_flag, count, print_table
from pnpf_ros.core.arrays import Array
from pnpf_ros.policy.rollout import Rollout, rollout

# The unit that results are given in, how many of them the data's unit has, and how close to the
# test demonstration's end a rollout must stop to succeed.
SETS = {
    "LASA": ("file units", 1.0, 2.0),
    "LAIR": ("px", 1.0, 20.0),
    "RoboTasks9": ("cm", 100.0, 2.0),
    "char": ("mm", 1.0, 20.0),
    "char-periodic": ("mm", 1.0, 20.0),
}
COLUMNS = ("DTWD", "FD", "Final error", "DTWD, rad", "Final error, rad", "Success")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_flag(parser)
    add_plots_flag(parser)
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--seeds", type=count, default=3, help="(default: %(default)s)")
    parser.add_argument("--per-task", action="store_true", help="print a row for each task too")
    parser.add_argument(
        "--paper-only", action="store_true", help="the ablation: leave out our additions"
    )


def run(args: argparse.Namespace) -> int:
    print_table(("Set", *COLUMNS), _rows(args))
    return 0


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for name in args.sets:
        unit, factor, tolerance = SETS[name]
        tasks, scores, pictures = _tasks(name, args), [], []
        for task in tasks:
            runs = [_rollouts(task, seed, args.paper_only) for seed in range(args.seeds)]
            scores.append(np.vstack([_score(task, paths, factor, tolerance) for paths in runs]))
            pictures.append([path.states for path in runs[0]])
            if args.per_task:
                yield _row(f"{name}: {task.name}", scores[-1:])
        yield _row(f"{name} ({len(tasks)} tasks, {unit})", scores)
        if args.plots:
            plot_tasks(tasks, pictures, args.plots / f"{name.lower()}.png")


def _tasks(name: str, args: argparse.Namespace) -> list[Task]:
    if name.startswith("char"):
        return list(char(periodic=name != "char"))
    if name == "LASA":
        return datasets.one_route(datasets.lasa())
    return datasets.one_route((datasets.lair if name == "LAIR" else datasets.robotasks)(args.data))


def _rollouts(task: Task, seed: int, paper_only: bool) -> list[Rollout]:
    model = datasets.trained(task, seed, paper_only)
    return [rollout(model, test[0], 0.02, cycles=task.laps) for test in task.arrays[task.shown :]]


def _score(task: Task, paths: list[Rollout], factor: float, tolerance: float) -> Array:
    """(tests, 6) the values of `COLUMNS` for each rollout."""
    curves = ([path.states for path in paths], task.arrays[task.shown :])
    positions = factor * position_errors(*([c[:, :3] for c in side] for side in curves))
    orientations = np.full((len(paths), 2), np.nan)
    if task.space == "pose":
        orientations = orientation_errors(*([c[:, 3:] for c in side] for side in curves))
    success = np.array([path.done for path in paths]) & (positions[:, 2] <= tolerance)
    return np.column_stack([positions, orientations, success])


def _row(label: str, scores: list[Array]) -> list[object]:
    """The mean over the tasks of each task's mean."""
    *errors, _ = np.mean([score.mean(axis=0) for score in scores], axis=0)
    cells = ["" if math.isnan(x) else f"{x:.{2 if x >= 0.2 else 3}f}" for x in errors]
    successes = np.vstack(scores)[:, -1]
    return [label, *cells, f"{successes.sum():.0f} of {len(successes)}"]
