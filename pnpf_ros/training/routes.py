"""Refusing demonstrations that take different routes, whose mean would be a path nobody showed."""

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import TrainingError
from pnpf_ros.training.strokes import Stroke
from pnpf_ros.training.warping import frechet_distances

# A gap is a Fréchet distance between neighbours, as a share of the task's scale.
# It divides routes if it is wider than the square root of the next narrower gap: three times that
# gap among loose demonstrations, ten times among tight ones. Few gaps say little, and count wider.
FEW_GAPS_ALLOWANCE = 0.02  # added to a single gap, and less to more
ONE_ROUTE_GAP = 0.05  # no narrower gap divides routes: a hand varies by as much
# A gap also divides routes if they bulge apart: to this many times their gap at the ends,
BULGE_RATIO, BULGE_GAP = 2.5, 0.2  # and to this width
TWO_ROUTES_GAPS = (0.33, 0.45)  # any wider gap does: with up to three demonstrations, and with more
LANDMARKS = 16  # each demonstration is compared with this many, which keeps the cost linear
POINTS_A_SCALE, POINT_COUNTS = 25, (60, 600)  # closer than the narrowest gap, at a bounded cost


def check_one_route(strokes: list[Stroke], scale: float) -> None:
    """Raise `TrainingError`, naming the groups, unless single linkage joins all the strokes."""
    if len(strokes) < 2:
        return
    tree = _gaps(strokes, scale)
    widest = tree.max()
    limit = _limit(strokes, tree, scale)
    if widest <= limit:
        return
    count, labels = connected_components(tree * (tree <= limit), directed=False)
    names = np.array([stroke.name for stroke in strokes])
    groups = [names[labels == group].tolist() for group in range(count)]
    groups.sort(key=len)
    if count == 2 and len(groups[0]) == 1 < len(groups[1]):
        raise TrainingError(
            f"{groups[0][0]} takes another route than the rest, {widest:.0%} of the task's size "
            "away from them. Leave it out, or record it again."
        )
    listed = "; ".join(f"route {n}: {', '.join(g)}" for n, g in enumerate(groups[::-1], 1))
    raise TrainingError(
        f"the demonstrations take {count} different routes, up to {widest:.0%} of the task's "
        f"size apart ({listed}). Train one model for each route."
    )


def _limit(strokes: list[Stroke], tree: Array, scale: float) -> float:
    """The widest gap that the demonstrator's own variation explains."""
    gaps = np.sort(tree[tree > 0])
    below = np.arange(1, len(gaps))
    limits = np.sqrt(gaps[:-1] + FEW_GAPS_ALLOWANCE / below**2)
    # At least half the gaps must be those within a route.
    unusual = limits[(gaps[1:] > limits) & (2 * below >= len(gaps))].min(initial=np.inf)
    ends = np.array([stroke.points[[0, -1]] for stroke in strokes]) / scale
    rows, columns = tree.nonzero()
    at_ends = np.median(np.linalg.norm(ends[rows] - ends[columns], axis=2).max(axis=1))
    limit = min(unusual, max(BULGE_RATIO * at_ends, BULGE_GAP))
    return float(np.clip(limit, ONE_ROUTE_GAP, TWO_ROUTES_GAPS[len(strokes) > 3]))


def _gaps(strokes: list[Stroke], scale: float) -> Array:
    """(M, M) the gaps on the minimum spanning tree of the strokes, and zero elsewhere."""
    samples = int(np.clip(POINTS_A_SCALE * max(s.length for s in strokes) / scale, *POINT_COUNTS))
    curves = [stroke.evenly(samples) / scale for stroke in strokes]
    landmarks = np.linspace(0, len(curves) - 1, min(LANDMARKS, len(curves))).round().astype(int)
    edges = list({(min(i, j), max(i, j)) for i in range(len(curves)) for j in landmarks if i != j})
    distances = np.zeros((len(curves), len(curves)))
    rows, columns = zip(*edges, strict=True)
    # Zero would mean no edge.
    distances[rows, columns] = frechet_distances([(curves[i], curves[j]) for i, j in edges]) + 1e-6
    return minimum_spanning_tree(distances).toarray()
