"""One probe for each of our additions: the paper's method as we read it, beside ours."""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from scipy.spatial import cKDTree

from pnpf_ros.benchmarks.layouts import Layout, least_clearance, random_layout, try_layout
from pnpf_ros.benchmarks.tables import count, print_table
from pnpf_ros.core.arrays import Array
from pnpf_ros.policy.energies import Situation
from pnpf_ros.policy.rollout import rollout, rollout_many
from pnpf_ros.sim.tasks import TASKS, turns_wound
from pnpf_ros.skill.model import Model
from pnpf_ros.training.curves import resample, unit
from pnpf_ros.training.train import train

_ANGLES = np.linspace(0, 6 * np.pi, 600)
SHAPES = {
    "loops": np.column_stack([0.06 * _ANGLES + 0.2 * np.sin(_ANGLES), 0.2 * np.cos(_ANGLES)]),
    "square": resample(np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0.0)]), 600),
    "retrace": resample(np.array([(0, 0), (1, 0), (1, -0.5), (1, 0), (2, 0.0)]), 600),
}
INFLUENCE = 0.05  # of the classic repulsive potential, as a share of the extent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trials", type=count, default=200, help="(default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    print_table(["Probe", "Paper only", "Ours"], _rows(args.trials))
    return 0


def _rows(trials: int) -> Iterator[list[object]]:
    probes: dict[str, Callable[[bool], str]] = {
        "Three loops: largest miss of the shown path": partial(_miss, "loops"),
        "A square: largest miss": partial(_miss, "square"),
        "In and out along one line: largest miss": partial(_miss, "retrace"),
        "`pouring`: time spent fully tipped": _pour,
        "`knotting`: speed in the last 5 cm, over the mean": _insertion,
        "`knotting` from 1 m away: came to the start, then tied the knot": partial(_far, trials),
        "Columns on three loops: entered; finished": partial(_columns, trials),
    }
    for label, probe in probes.items():
        yield [label, probe(True), probe(False)]


@cache
def _model(name: str, paper_only: bool) -> Model:
    if name in TASKS:
        return train(TASKS[name](0), paper_only=paper_only)
    return train([SHAPES[name]], "euclidean", 0.01, paper_only=paper_only)


def _miss(name: str, paper_only: bool) -> str:
    model = _model(name, paper_only)
    path = rollout(model, model.start)
    miss = cKDTree(resample(path.states, 20_000)).query(SHAPES[name])[0].max() / model.extent
    return f"{miss:.1%} of the extent" + ", not finished" * (not path.done)


def _pour(paper_only: bool) -> str:
    model = _model("pouring", paper_only)
    path = rollout(model, model.start)
    tipped = path.states[:, 5] > model.path[:, 5].max() - 0.02
    return f"{0.02 * tipped.sum():.1f} s" if path.done else "stalls there"


def _insertion(paper_only: bool) -> str:
    model = _model("knotting", paper_only)
    positions = rollout(model, model.start).states[:, :3]
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    last = steps[::-1].cumsum()[::-1] < 0.05
    return f"{np.average(steps[last], weights=steps[last]) / np.average(steps, weights=steps):.2f}"


def _far(trials: int, paper_only: bool) -> str:
    model = _model("knotting", paper_only)
    starts = np.tile(model.start, (trials, 1))
    starts[:, :3] += unit(np.random.default_rng(0).normal(size=(trials, 3)))
    tied = 0
    for path in rollout_many(model, starts):
        arrived = (np.linalg.norm(path.states[:, :3] - model.start[:3], axis=1) < 0.05).argmax()
        tied += path.done and arrived > 0 and turns_wound(path.states[arrived:]) > 1
    return f"{tied} of {trials}"


def _columns(trials: int, paper_only: bool) -> str:
    model, rng, entered, finished = _model("loops", paper_only), np.random.default_rng(0), 0, 0
    for _ in range(trials):
        layout = random_layout(_model("loops", False), 2, False, rng)
        if paper_only:
            path = rollout(model, model.start, terms=[partial(_khatib, layout, model.extent)])
        else:
            path = try_layout(model, layout)[0]
        entered += least_clearance(path, layout) < 0
        finished += path.done
    return f"{entered}; {finished} of {trials}"


def _khatib(layout: Layout, extent: float, at: Situation) -> tuple[float, Array]:
    """The classic repulsion that the paper cites, as steep as the nominal at half its range."""
    offsets, reach = at.point - layout.centres, INFLUENCE * extent
    gaps = np.clip(np.linalg.norm(offsets, axis=1) - layout.radii, 0.01 * reach, reach)
    excess, gain = 1 / gaps - 1 / reach, reach**3 / 4
    return 0.5 * gain * (excess @ excess), -gain * (excess / gaps**2) @ unit(offsets)
