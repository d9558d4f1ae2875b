"""The report's pictures of a model. Planes and lengths are those of its points (see `spaces`)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pnpf_ros.core.arrays import Array
from pnpf_ros.policy.fields import Fields
from pnpf_ros.policy.rollout import Rollout
from pnpf_ros.recordings.outputs import state_columns
from pnpf_ros.skill.field import Layer
from pnpf_ros.skill.model import Model
from pnpf_ros.viz.report.findings import speeds

SHOWN, GENERATED, NOMINAL, ROLLED, SAFE = "#1b8a5a", "#9aa3ad", "#d1352b", "#1f5fbf", "#fbe3a1"
FIGURE_SIZE = (11.0, 6.0)  # inches; as wide as the page
PHASES = (0.95, 0.77, 0.59, 0.41, 0.23, 0.05)  # of the energies: evenly spread, clear of the ends
GRID_POINTS = 61  # along a side of each picture of an energy; odd, so that one is on the path
INSIDE_MARGIN = 1e-3  # of the task's scale: the learned wall is never exactly 0 inside the region
SPATIAL_SHARE = 0.3  # of the scale: a pose that travels less mostly turns, which x, y and z hide
MAX_COORDINATES = 16  # that get a panel over time: four rows of four


class View(NamedTuple):
    """A plane: two unit directions (2, d) among the points, and their labels."""

    axes: Array
    labels: tuple[str, ...]


def views(model: Model) -> list[View]:
    """The coordinate planes of a motion through space, or else the planes of its widest spread."""
    size = model.points.shape[1]
    spatial = model.extent > SPATIAL_SHARE * model.scale if model.space == "pose" else size <= 3
    if spatial and model.space != "joint":
        unit = " (m)" * (model.space == "pose")
        directions, labels = np.eye(size)[:3], [name + unit for name in "xyz"]
    else:
        directions = _principal(model.points)[:3]
        labels = [f"principal axis {i}" for i in (1, 2, 3)]
    pairs = [[i, j] for i, j in ((0, 1), (0, 2), (1, 2)) if j < size]
    return [View(directions[pair], tuple(labels[i] for i in pair)) for pair in pairs]


def paths(model: Model) -> Figure:
    """Demonstrations, generated trajectories, nominal path and region (the paper's Fig. 3)."""
    figure, panels = _planes(model)
    for view, panel in panels:
        panel.add_collection(PolyCollection(_safe_band(model, view), color=SAFE, linewidth=0.5))
        _draw(panel, model, view, model.generated, color=GENERATED, linewidth=0.4)
        _draw(panel, model, view, model.demonstrations, color=SHOWN, linewidth=0.9)
        _nominal(panel, model, view, linewidth=1.3)
    names = {"demonstrations": SHOWN, "generated": GENERATED, "nominal": NOMINAL, "region": SAFE}
    return _finish(figure, names)


def rollouts(model: Model, runs: Sequence[Rollout]) -> Figure:
    """Where the runs went."""
    figure, panels = _planes(model)
    for view, panel in panels:
        _nominal(panel, model, view, linewidth=3.0, zorder=1)
        _draw(panel, model, view, [run.states for run in runs], color=ROLLED, linewidth=0.8)
        starts = model.geometry.points(np.array([run.states[0] for run in runs])) @ view.axes.T
        panel.plot(*starts.T, ".", color=ROLLED)
    return _finish(figure, {"nominal": NOMINAL, "rollouts": ROLLED})


def energies(model: Model) -> Figure:
    """The energies round the nominal point at six phases (the paper's Fig. 4)."""
    figure = Figure(figsize=FIGURE_SIZE, layout="constrained")
    grid = figure.subplots(3, len(PHASES), subplot_kw={"xticks": [], "yticks": []})
    fields = Fields(model, model.bias)
    side = np.linspace(-model.radius, model.radius, GRID_POINTS)
    offsets = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    for column, phase in zip(grid.T, PHASES, strict=True):
        at = int(abs(model.phases[:-1] - phase).argmin())
        near = model.points[abs(model.arcs - model.arcs[at]) <= 1.5 * model.radius]
        plane = np.eye(2)
        if len(near.T) > 2:  # the path's own plane, seen so that the motion is to the right
            plane = _principal(near)[:2]
            plane[0] *= np.copysign(1.0, plane[0] @ (model.points[at] - model.points[at - 1]))
        values = [fields.at(offset, (at, model.arcs[at])) for offset in offsets @ plane]
        pairs = [(a + b, c) for a, b, _, c, _ in values]
        nominal, safety = np.transpose(pairs).reshape(2, GRID_POINTS, GRID_POINTS)
        for panel, energy in zip(column, (safety, nominal, nominal + safety), strict=True):
            panel.contourf(side, side, energy, 20, cmap="viridis")
            panel.plot(*((near - model.points[at]) @ plane.T).T, color="white", linewidth=1.2)
            panel.plot(0, 0, "o", color=NOMINAL, markersize=4)
            panel.set(xlim=side[[0, -1]], ylim=side[[0, -1]], aspect="equal")
        edge = INSIDE_MARGIN * model.scale
        column[0].contour(side, side, safety, [edge], colors=[SAFE], linewidths=1)
        column[0].set_title(f"phase {phase:.2f}", fontsize=10)
    for panel, name in zip(grid[:, 0], ("safety", "nominal", "total"), strict=True):
        panel.set_ylabel(name)
    return figure


def timing(model: Model, runs: Sequence[Rollout]) -> Figure:
    """The speed profile, the phase and each coordinate over time."""
    names = state_columns(model.space, model.path.shape[1], model.joint_names)[:MAX_COORDINATES]
    top = ["speed (m/s)", "turning (rad/s)"] if model.space == "pose" else ["speed"]
    rows = 1 + (len(names) + 3) // 4
    figure = Figure(figsize=(FIGURE_SIZE[0], 1.2 + 1.6 * rows), layout="constrained")
    grid = figure.add_gridspec(rows, 12, height_ratios=[1.5] + [1] * (rows - 1))
    span = 12 // (len(top) + 1)
    panels = [figure.add_subplot(grid[0, i : i + span]) for i in range(0, 12, span)]
    panels += [figure.add_subplot(grid[12 + 3 * i : 15 + 3 * i]) for i in range(len(names))]
    shown = [(model.times, model.path, model.phases, NOMINAL, 1.8)]
    for times, states, phases, colour, width in shown + [(*run[:3], ROLLED, 0.6) for run in runs]:
        curves = [*speeds(model, times, states)[: len(top)], phases, *states.T]
        for panel, curve in zip(panels, curves, strict=False):
            style = "default" if len(curve) == len(times) else "steps-post"  # a speed lasts a step
            panel.plot(times[: len(curve)], curve, color=colour, linewidth=width, drawstyle=style)
    for panel, name in zip(panels, [*top, "phase", *names], strict=True):
        panel.set_title(name.replace("$", r"\$")[:40], fontsize=10)  # no name is a formula
        panel.tick_params(labelsize=8)
    figure.supxlabel("time (s)", fontsize=10)
    return _finish(figure, {"nominal": NOMINAL, "rollouts": ROLLED})


def _principal(points: Array) -> Array:
    """(d, d) unit directions, by falling spread of the points."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]


def _safe_band(model: Model, view: View) -> list[Array]:
    """Quadrilaterals (4, 2) that span the region across the path."""
    reach = model.radius * np.linspace(0.0, 1.0, 100) ** 2  # finest near the path
    cells = np.unique(np.linspace(0, len(model.points) - 2, 300).astype(int))
    quads = []
    for cell, after in zip(cells, [*cells[1:], cells[-1] + 1], strict=True):
        ends = model.points[[cell, after]] @ view.axes.T
        x, y = ends[1] - ends[0]
        across = np.array([-y, x]) / (np.hypot(x, y) + 1e-300)
        deviations = np.outer(np.r_[reach, -reach], across @ view.axes)
        walls = Layer(model.walls.inner[cell], model.walls.bias[cell]).units(deviations)
        inside = (np.linalg.norm(walls, axis=1) < INSIDE_MARGIN * model.scale).reshape(2, -1)
        left, right = (inside * reach).max(axis=1)[:, None] * across
        quads.append(np.concatenate([ends + left, ends[::-1] - right]))
    return quads


def _planes(model: Model) -> tuple[Figure, list[tuple[View, Any]]]:
    shown = views(model)
    figure = Figure(figsize=FIGURE_SIZE, layout="constrained")
    panels = list(figure.subplot_mosaic("AAB;AAC" if len(shown) > 1 else "A").values())
    for view, panel in zip(shown, panels, strict=True):
        panel.set(xlabel=view.labels[0], ylabel=view.labels[1])
        panel.set_aspect("equal", adjustable="datalim")
    return figure, list(zip(shown, panels, strict=True))


def _draw(panel: Any, model: Model, view: View, curves: Any, **style: Any) -> None:
    lines = [model.geometry.points(states) @ view.axes.T for states in curves]
    panel.add_collection(LineCollection(lines, **style))


def _nominal(panel: Any, model: Model, view: View, **style: Any) -> None:
    line = model.points @ view.axes.T
    panel.plot(*line.T, color=NOMINAL, **style)
    panel.plot(*line[0], "o", color=NOMINAL, markerfacecolor="white", zorder=5)
    panel.plot(*line[-1], "x", color="black", zorder=5)


def _finish(figure: Figure, colours: dict[str, str]) -> Figure:
    handles = [Line2D([], [], color=colour, linewidth=3) for colour in colours.values()]
    figure.suptitle(" ", fontsize=22)  # makes room for the legend
    figure.legend(handles, list(colours), loc="upper center", ncol=len(colours), frameon=False)
    return figure
