"""Dynamic time warping and the discrete Fréchet distance, for many pairs of curves at once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from pnpf_ros.core.arrays import Array

Pair = tuple[Array, Array]  # (N, d) and (M, d); all pairs of one call have the same N and M
Metric = Callable[[Array, Array], Array]  # the (N, M) distances between their points
MOST_CELLS = 4_000_000  # of the tables that are filled at once: 32 MB


def dtw_distances(pairs: Sequence[Pair], metric: Metric = cdist) -> Array:
    """The sum of the distances along each pair's best warping path."""
    return np.array([table[-1, -1] for table in _tables(pairs, np.add, metric)])


def frechet_distances(pairs: Sequence[Pair]) -> Array:
    """The largest distance along the warping path that makes it least, for each pair."""
    return np.array([table[-1, -1] for table in _tables(pairs, np.maximum)])


def dtw_matches(pairs: Sequence[Pair]) -> list[Array]:
    """For each pair, (N,) the mean index in the second curve that each point of the first meets."""
    matches = []
    for table in _tables(pairs, np.add):
        path = [(len(table) - 1, table.shape[1] - 1)]
        while path[-1] != (1, 1):
            i, j = path[-1]
            path.append(min((i - 1, j - 1), (i - 1, j), (i, j - 1), key=table.item))
        rows, columns = np.array(path).T - 1
        matches.append(np.bincount(rows, columns) / np.bincount(rows))
    return matches


def _tables(pairs: Sequence[Pair], combine: np.ufunc, metric: Metric = cdist) -> Iterator[Array]:
    """The (N + 1, M + 1) table of accumulated costs of each pair."""
    n, m = (len(curve) for curve in pairs[0])
    size = max(1, MOST_CELLS // (n * m))
    for start in range(0, len(pairs), size):
        chunk = pairs[start : start + size]
        table = np.full((n + 1, m + 1, len(chunk)), np.inf)
        table[1:, 1:] = np.moveaxis(np.array([metric(a, b) for a, b in chunk]), 0, -1)
        table[0, 0] = 0.0
        # The cells of an anti-diagonal depend only on the two before, and lie m apart in memory.
        flat = table.reshape(-1, len(chunk))
        for total in range(2, n + m + 1):
            low, high = max(1, total - m) * m + total, min(n, total - 1) * m + total + 1
            best = np.minimum(flat[low - 1 : high - 1 : m], flat[low - m - 1 : high - m - 1 : m])
            np.minimum(best, flat[low - m - 2 : high - m - 2 : m], out=best)
            combine(flat[low:high:m], best, out=flat[low:high:m])
        yield from np.moveaxis(table, -1, 0)
