"""Finding a way round obstacles and back onto the path: A* over points that ring them."""

import heapq
import itertools
from collections.abc import Generator

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.obstacles import Scene

# Yields after each step of work, so that a long search can be spread over several ticks.
Search = Generator[None, None, tuple[Array, int] | None]

TIGHT = 0.25  # share of the margin that will do where there is no wider way
SLACK = 0.7  # share of the margin that a straight leg must keep
RINGED = 40  # only this many obstacles, the nearest, are gone round
EXITS = 8
STRAYING, CUTTING = 0.25, 150.0  # tolls: for each margin off the path, and at a bend's centre
SPAN = 6  # points of the path on either side, over which its curvature is taken
WORK = 4000  # legs times obstacles that one step of the search may check

_LEG_SAMPLES = np.array([1 / 6, 1 / 2, 5 / 6])[:, None, None]
_ANGLES = np.arange(16) * np.pi / 8
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], axis=1)
_BALL = np.array([d for d in itertools.product((-1, 0, 1), repeat=3) if any(d)], dtype=float)
_BALL /= np.linalg.norm(_BALL, axis=1, keepdims=True)
# By an obstacle's axes: directions, and the stretch that keeps the legs between them clear.
_RINGS = {2: _CIRCLE / np.cos(np.pi / 16), 3: _BALL / np.cos(np.pi / 8)}


def find_way(
    scene: Scene, start: Array, path: Array, first: int, margin: float, reach: float
) -> Search:
    """Plan from `start` (m,) to the earliest free part of `path` (N, m) that can be reached.

    Args:
        first: The earliest index at which to rejoin the path.
        margin: The clearance to keep.
        reach: How far from the path the way may lead.

    Returns:
        The waypoints (W, m) and the index into `path` of the last, or None if there is no way.
    """
    clearance = scene.clearances(path).min(axis=1)
    for room in (margin, TIGHT * margin):
        free = clearance >= room
        free[:first], free[-1] = False, clearance[-1] > 0
        exits = np.flatnonzero(free & ~np.append(False, free[:-1]))[:EXITS]
        if len(exits):
            stretch = _Stretch(start, path, exits[0], margin)
            # With the full margin, skipping more of the path is no answer: try the tight one.
            exits = exits[: 1 if room == margin else EXITS]
            nodes = np.vstack([path[exits], _ring_nodes(scene, stretch, room, reach), start])
            way = yield from _search(scene, nodes, len(exits), stretch, room)
            if way is not None:
                return way[0], int(exits[way[1]])
    return None


class _Stretch:
    """A few points along the part of the path that a detour replaces."""

    def __init__(self, start: Array, path: Array, last: int, margin: float) -> None:
        index = np.append(np.arange(0, last, 1 + last // 24), last)
        self.points, self._margin = np.vstack([start, path[index]]), margin
        middle = np.clip(np.append(0, index), SPAN, max(SPAN, len(path) - 1 - SPAN))
        a, b, c = (path[np.minimum(middle + shift, len(path) - 1)] for shift in (-SPAN, 0, SPAN))
        self._curvatures = (a + c - 2 * b) / (((a - b) ** 2).sum(axis=1, keepdims=True) + 1e-300)

    def strays(self, positions: Array) -> tuple[Array, Array]:
        """How far positions (N, m) are from the stretch, and how deep within its bend (0 to 1)."""
        offsets = positions[:, None] - self.points
        squares = np.einsum("nkm,nkm->nk", offsets, offsets)
        rows, nearest = np.arange(len(positions)), squares.argmin(axis=1)
        depths = (offsets[rows, nearest] * self._curvatures[nearest]).sum(axis=1)
        return np.sqrt(squares[rows, nearest]), np.clip(depths, 0.0, 1.0)

    def tolls(self, start: Array, ends: Array) -> Array:
        """(N,) the cost of a unit length of each leg. Deep within a bend it is dear, since the
        path may wind round something there."""
        samples = start + _LEG_SAMPLES * (ends - start)
        strays, depths = self.strays(samples.reshape(-1, len(start)))
        tolls = 1.0 + STRAYING * strays / self._margin + CUTTING * depths**4
        return tolls.reshape(len(_LEG_SAMPLES), -1).mean(axis=0)


def _ring_nodes(scene: Scene, stretch: _Stretch, room: float, reach: float) -> Array:
    """Free points round the obstacles near the stretch."""
    points, rings = stretch.points, []
    for i in np.argsort(scene.clearances(points).min(axis=0))[:RINGED]:
        directions = _RINGS[scene.obstacles[i].axes][:, : scene.axes]
        ring = scene.centres[i] + (scene.radii[i] + room) * directions
        # A column is passed at the height of the path beside it.
        apart = np.linalg.norm((ring[:, None] - points) * scene.masks[i], axis=2)
        rings.append(np.where(scene.masks[i] > 0, ring, points[apart.argmin(axis=1)]))
    nodes = np.vstack(rings)
    usable = (scene.clearances(nodes).min(axis=1) > 0.99 * room) & (
        stretch.strays(nodes)[0] < reach
    )
    if scene.axes == 3:  # below the path there may be a table
        usable &= nodes[:, 2] >= points[:, 2].min() - 0.1 * room
    return nodes[usable]


def _search(scene: Scene, nodes: Array, exits: int, stretch: _Stretch, room: float) -> Search:
    """The cheapest way from the last node to the first that has one, among the first `exits`."""
    # The start and the goal may lie closer to an obstacle than we would like.
    needs = np.minimum(SLACK * room, scene.clearances(nodes) - 1e-6 * room)
    left = np.linalg.norm(nodes - nodes[0], axis=1)
    costs, parents = np.full(len(nodes), np.inf), np.full(len(nodes), -1)
    costs[-1], closed = 0.0, np.zeros(len(nodes), dtype=bool)
    heap = [(0.0, len(nodes) - 1)]
    while heap and not closed[0]:
        node = heapq.heappop(heap)[1]
        if closed[node]:
            continue
        closed[node] = True
        yield
        lengths = np.linalg.norm(nodes - nodes[node], axis=1)
        # The exits are always among the neighbours.
        near = np.argsort(lengths * (np.arange(len(nodes)) >= exits))[
            : max(32, WORK // len(scene.radii))
        ]
        near = near[costs[node] + lengths[near] < costs[near]]
        clear = scene.passing(nodes[node], nodes[near]) >= np.minimum(needs[node], needs[near])
        near = near[clear.all(axis=1)]
        offers = costs[node] + lengths[near] * stretch.tolls(nodes[node], nodes[near])
        for other, offer in zip(near.tolist(), offers.tolist(), strict=True):
            if offer < costs[other]:
                costs[other], parents[other] = offer, node
                heapq.heappush(heap, (offer + left[other], other))
    if not closed[:exits].any():
        return None
    chain = [int(closed.argmax())]
    while parents[parents[chain[-1]]] >= 0:
        chain.append(parents[chain[-1]])
    return nodes[chain[::-1]], chain[0]
