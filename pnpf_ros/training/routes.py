"""Refusing demonstrations that take different routes, whose mean would be a path nobody showed."""

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from pnpf_ros.core.errors import TrainingError
from pnpf_ros.training.strokes import Stroke
from pnpf_ros.training.warping import frechet_distances

# A gap is a Fréchet distance between neighbours, as a share of the task's scale.
WIDE = 0.3  # a gap this wide always divides routes
NARROW = 0.08  # one this narrow never does
UNUSUAL = 4.0  # between the two, it must be this many times the median of the others
LANDMARKS = 16  # each demonstration is compared with this many, which keeps the cost linear


def check_one_route(strokes: list[Stroke], scale: float) -> None:
    """Raise `TrainingError`, naming the groups, unless single linkage joins all the strokes."""
    if len(strokes) < 2:
        return
    tree = route_gaps(strokes, scale)
    gaps = np.sort(tree[tree > 0])
    usual = np.median(gaps[: (len(gaps) + 1) // 2 + (len(gaps) > 3)]) if len(gaps) > 1 else np.inf
    limit = np.clip(UNUSUAL * usual, NARROW, WIDE)
    if gaps[-1] <= limit:
        return
    count, labels = connected_components(tree * (tree <= limit), directed=False)
    groups = [
        list(dict.fromkeys(s.name for s, x in zip(strokes, labels, strict=True) if x == group))
        for group in range(count)
    ]
    groups.sort(key=len)
    if count == 2 and len(groups[0]) == 1 < len(groups[1]):
        raise TrainingError(
            f"{groups[0][0]} takes another route than the rest, {gaps[-1]:.0%} of the task's size "
            "away from them. Leave it out, or record it again."
        )
    listed = "; ".join(f"route {n}: {', '.join(g)}" for n, g in enumerate(groups[::-1], 1))
    raise TrainingError(
        f"the demonstrations take {count} different routes, up to {gaps[-1]:.0%} of the task's "
        f"size apart ({listed}). Train one model for each route."
    )


def route_gaps(strokes: list[Stroke], scale: float) -> np.ndarray:
    """(M, M) the gaps on the minimum spanning tree of the strokes, and zero elsewhere."""
    samples = int(np.clip(25 * max(s.length for s in strokes) / scale, 60, 600))
    curves = [stroke.evenly(samples) / scale for stroke in strokes]
    landmarks = np.linspace(0, len(curves) - 1, min(LANDMARKS, len(curves))).round().astype(int)
    edges = sorted(
        {(min(i, j), max(i, j)) for i in range(len(curves)) for j in landmarks if i != j}
    )
    distances = np.zeros((len(curves), len(curves)))
    rows, columns = zip(*edges, strict=True)
    # Zero would mean no edge.
    distances[rows, columns] = frechet_distances([(curves[i], curves[j]) for i, j in edges]) + 1e-6
    return minimum_spanning_tree(distances).toarray()
