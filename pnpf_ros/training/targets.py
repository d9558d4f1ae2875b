"""The energies that the fields must learn, at states sampled round the nominal path.

Everything here is in units of the task's scale, and in each cell's own axes: the first along the
path, the others carried along it without twist. Seen so, the fields change slowly with the phase.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from pnpf_ros.core.arrays import Array
from pnpf_ros.training.curves import arc_lengths, interpolate, unit

PHASES, STATES = 256, 128
NOMINAL_WINDOW = np.linspace(-0.06, 0.06, 25)
SAFETY_WINDOW = np.linspace(-0.015, 0.015, 5)
TURN = np.cos(np.radians(60))  # the nominal window ends where the path has turned this far


@dataclass(frozen=True)
class Targets:
    """P phases with N states each.

    Attributes:
        cells: (P,) the cell of each phase.
        deviations: (P, N, d) from the cell's middle.
        nominal, nominal_gradients: (P, N), (P, N, d) equation 1, less its value at the middle.
        outside, outward: (P, N), (P, N, d) the signed distance to the safe set where it is above
            zero, and its gradient.
    """

    cells: Array
    deviations: Array
    nominal: Array
    nominal_gradients: Array
    outside: Array
    outward: Array


def cell_axes(points: Array) -> Array:
    """(K, d, d) the axes of each cell of the path, as columns."""
    axes, current = [], np.eye(points.shape[1])
    for tangent in unit(np.diff(points, axis=0)):
        current, triangle = np.linalg.qr(np.column_stack([tangent, current[:, 1:]]))
        current = current * np.where(triangle.diagonal() < 0, -1.0, 1.0)
        axes.append(current)
    return np.array(axes)


def sample_targets(
    points: Array,
    axes: Array,
    stops: Array | None,
    safe: Array,
    radius: float,
    margin: float,
    rng: np.random.Generator,
) -> Targets:
    """Sample states within `radius` of the path `points` (K + 1, d), and work out their energies.

    Args:
        stops: The indices of the points that no window may reach across, or None for the paper's
            windows, which go round any turn.
        safe: (G, K + 1, d) the trajectories that make up the safe set.
        margin: How far it reaches beyond them.
    """
    arcs, tangents = arc_lengths(points), axes[:, :, 0]
    borders = arcs[np.unique([0, *([] if stops is None else stops), len(axes)])]
    cells = np.linspace(0, len(axes) - 1, min(PHASES, len(axes))).round().astype(int)
    rows = []
    for cell in cells:
        middle, centre = arcs[cell : cell + 2].mean(), points[cell : cell + 2].mean(axis=0)
        after = np.searchsorted(borders, middle)
        low, high = borders[after - 1], np.nextafter(borders[after], 0)
        near = np.unique(np.searchsorted(arcs, np.clip(middle + SAFETY_WINDOW, low, high)))
        inside = (safe[:, near] - centre).reshape(-1, len(centre)) @ axes[cell]
        states = _states(inside, radius, rng)

        window = np.clip(middle + NOMINAL_WINDOW, low, high)
        headings = tangents[np.searchsorted(arcs, window, side="right") - 1] @ axes[cell]
        kept = headings[:, 0] > (-np.inf if stops is None else TURN)
        line = (interpolate(window[kept], arcs, points) - centre) @ axes[cell]
        nominal = _nominal(states, line, headings[kept], window[kept] - middle)
        rows.append((states, *nominal, *_outside(states, inside, margin)))
    return Targets(cells, *(np.array(column) for column in zip(*rows, strict=True)))


def _states(inside: Array, radius: float, rng: np.random.Generator) -> Array:
    """Half round the nominal point and half round the safe set, denser towards each."""
    directions = unit(rng.normal(size=(STATES, inside.shape[1])))
    states = directions * radius * rng.random((STATES, 1)) ** 2
    states[::2] = inside[rng.integers(len(inside), size=STATES // 2)] + 0.4 * states[::2]
    return states


def _nominal(states: Array, line: Array, headings: Array, arcs: Array) -> tuple[Array, Array]:
    """Project onto the window. Past its ends it goes on straight, which extends the start too."""
    nearest = cdist(states, line).argmin(axis=1)
    along = ((states - line[nearest]) * headings[nearest]).sum(axis=1)
    return -(arcs[nearest] + along), -headings[nearest]


def _outside(states: Array, inside: Array, margin: float) -> tuple[Array, Array]:
    away = states - inside[cdist(states, inside, "sqeuclidean").argmin(axis=1)]
    distances = np.maximum(np.linalg.norm(away, axis=1) - margin, 0.0)
    return distances, unit(away) * (distances > 0)[:, None]
