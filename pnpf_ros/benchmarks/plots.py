"""The pictures of the benchmarks."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pnpf_ros.benchmarks.datasets import Task
from pnpf_ros.core.arrays import Array
from pnpf_ros.core.files import write_atomically

SHOWN, UNSEEN, OURS, OTHER = "0.78", "tab:green", "tab:blue", "tab:red"


def panels(titles: Sequence[str], columns: int, size: float = 2.2) -> tuple[Figure, list[Any]]:
    """A figure with one bare, square-scaled panel for each title."""
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(size * columns, size * rows + 0.4), constrained_layout=True)
    axes = [figure.add_subplot(rows, columns, n + 1) for n in range(len(titles))]
    for panel, title in zip(axes, titles, strict=True):
        panel.set_title(title, fontsize=9)
        panel.set_aspect("equal", adjustable="datalim")
        panel.set_axis_off()
    return figure, axes


def save(figure: Figure, caption: str, path: Path) -> None:
    figure.supxlabel(caption, fontsize=9)
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as stream:
        figure.savefig(stream, format="png", dpi=80)


def plot_tasks(tasks: list[Task], rollouts: list[list[Array]], path: Path) -> None:
    """Each task's demonstrations and rollouts; poses in the two axes along which they move most."""
    rows = 1 + len(tasks) // 7
    figure, axes = panels([task.name for task in tasks], math.ceil(len(tasks) / rows), 2.6)
    for panel, task, paths in zip(axes, tasks, rollouts, strict=True):
        plane = np.sort(np.argsort(np.ptp(task.arrays[0][:, :3], axis=0))[-2:])
        groups = (task.arrays[: task.shown], task.arrays[task.shown :], paths)
        for curves, colour in zip(groups, (SHOWN, UNSEEN, OURS), strict=True):
            for curve in curves:
                panel.plot(*curve[:, plane].T, color=colour, linewidth=0.9)
    save(figure, "grey: trained on; green: unseen; blue: rollouts", path)
