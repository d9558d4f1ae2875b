"""Finding a way round obstacles and back onto the path: A* over points that ring them."""

import heapq
import itertools
import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.obstacles import Scene
from pnpf_ros.skill.field import Layer

# Yields after each step of work, so that a long search can be spread over several ticks.
Search = Generator[None, None, tuple[Array, int, float] | None]
# For indices (S,) of the path, the safety field's hidden layer there, on deviations (S, n, m).
Walls = Callable[[Array], Layer]

# What is tried, in turn: whether to stay inside the region, and the share of the margin to keep.
ATTEMPTS = ((True, 1.0), (True, 0.5), (True, 0.25), (False, 1.0), (False, 0.25))
SLACK = 0.7  # share of that room which a straight leg must keep
INSIDE = 0.1  # share of that room by which a way may lie outside the region and count as in it
RINGED = 40  # only this many obstacles, the nearest, are gone round
EXITS = 8  # free parts of the path that are tried, if the first cannot be reached
STRAYING, CUTTING = 0.25, 150.0  # tolls: for each margin off the path, and at a bend's centre
SAMPLES = 32  # points of the replaced stretch, against which a way is judged
SPAN = 6  # points of the path on either side, over which its curvature is taken
PROJECTIONS = 6  # rounds that move a point into the region and out of its obstacle
WORK = 4000  # legs times obstacles that one step of the search may check

# Where along a leg it is judged, and the directions of the points round a column and a ball.
_LEG_SAMPLES = np.linspace(0.1, 0.9, 5)[:, None, None]
_ANGLES = np.arange(16) * np.pi / 8
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], axis=1)
_BALL = np.array([d for d in itertools.product((-1, 0, 1), repeat=3) if any(d)], dtype=float)
_BALL /= np.linalg.norm(_BALL, axis=1, keepdims=True)
# By an obstacle's axes: directions, and the stretch that keeps the legs between them clear.
_RINGS = {2: _CIRCLE / np.cos(np.pi / 16), 3: _BALL / np.cos(np.pi / 8)}


def find_way(
    scene: Scene, start: Array, path: Array, walls: Walls, first: int, margin: float, reach: float
) -> Search:
    """Plan from `start` (m,) to the earliest free part of `path` (N, m) that can be reached.

    A way inside the region is taken, even a tight one, before any that leaves it.

    Args:
        first: The earliest index at which to rejoin the path.
        margin: The clearance to keep.
        reach: How far from the path the way may lead.

    Returns:
        The waypoints (W, m), the index into `path` of the last, and the clearance that they keep.
        None if there is no way.
    """
    clearance = scene.clearances(path).min(axis=1)
    for inside, share in ATTEMPTS:
        room = share * margin
        last_resort = not inside and room < margin  # may rejoin in a gap, or skip more of the path
        free = clearance >= (room if last_resort else margin)
        free[:first], free[-1] = False, clearance[-1] > 0
        exits = np.flatnonzero(free & ~np.append(False, free[:-1]))[: EXITS if last_resort else 1]
        if len(exits):
            stretch = _Stretch(start, path, exits[0], margin)
            if inside:
                stretch.confine(walls, INSIDE * room)
            nodes = np.vstack([path[exits], _ring_nodes(scene, stretch, room, reach), start])
            way = yield from _search(scene, nodes, len(exits), stretch, room)
            if way is not None:
                return way[0], int(exits[way[1]]), room
    return None


class _Stretch:
    """A few points along the part of the path that a detour replaces."""

    def __init__(self, start: Array, path: Array, last: int, margin: float) -> None:
        self._index = np.append(np.arange(0, last, 1 + last // SAMPLES), last)
        self.points, self._margin = path[self._index], margin
        self.start = start
        middle = np.clip(self._index, SPAN, max(SPAN, len(path) - 1 - SPAN))
        a, b, c = (path[np.minimum(middle + shift, len(path) - 1)] for shift in (-SPAN, 0, SPAN))
        self._curvatures = (a + c - 2 * b) / (((a - b) ** 2).sum(axis=1, keepdims=True) + 1e-300)
        self._walls: Layer | None = None
        self.allowed = math.inf  # how far outside the region a way may lie

    def confine(self, walls: Walls, slack: float) -> None:
        """Allow only ways inside the region, or as near to it as the start is."""
        self._walls = walls(self._index)
        self.allowed = slack + float(self.judge(self.start[None]).outside[0])

    def judge(self, positions: Array) -> "_Places":
        """Where positions (N, m) lie, each seen from the stretch's nearest point."""
        offsets = positions[:, None] - self.points
        squares = np.einsum("nkm,nkm->nk", offsets, offsets)
        rows, nearest = np.arange(len(positions)), squares.argmin(axis=1)
        offsets, outward = offsets[rows, nearest], 0.0 * positions
        if self._walls:
            layer = Layer(*(part[nearest] for part in self._walls))
            outward = layer.gradients(offsets[:, None])[:, 0]
        depths = np.clip((offsets * self._curvatures[nearest]).sum(axis=1), 0.0, 1.0)
        strays = np.sqrt(squares[rows, nearest])
        return _Places(strays, depths, outward, np.linalg.norm(outward, axis=1))

    def tolls(self, start: Array, ends: Array) -> Array:
        """(N,) the cost of a unit length of each leg. Deep within a bend it is dear, since the
        path may wind round something there."""
        places = self.judge((start + _LEG_SAMPLES * (ends - start)).reshape(-1, len(start)))
        tolls = 1.0 + STRAYING * places.strays / self._margin + CUTTING * places.depths**4
        tolls[places.outside > self.allowed] = np.inf
        return tolls.reshape(len(_LEG_SAMPLES), -1).mean(axis=0)


class _Places(NamedTuple):
    strays: Array  # (N,) distances from the path
    depths: Array  # (N,) from 0 on the path to 1 at the centre of its bend
    outward: Array  # (N, m) from the region
    outside: Array  # (N,) the length of that


def _ring_nodes(scene: Scene, stretch: _Stretch, room: float, reach: float) -> Array:
    """Free points round the obstacles near the stretch."""
    points = np.vstack([stretch.start, stretch.points])
    owners, rings = [], []
    for i in np.argsort(scene.clearances(points).min(axis=0))[:RINGED]:
        rings.append(_RINGS[scene.obstacles[i].axes][:, : scene.axes])
        owners += [i] * len(rings[-1])
    centres, masks = scene.centres[owners], scene.masks[owners]
    spokes = (scene.radii[owners, None] + room) * np.vstack(rings)
    # A column is passed at the height of the path beside it.
    apart = np.linalg.norm(((centres + spokes)[:, None] - points) * masks[:, None], axis=2)
    nodes = np.where(masks > 0, centres + spokes, points[apart.argmin(axis=1)])
    if stretch.allowed < math.inf:
        for _ in range(PROJECTIONS):
            nodes -= stretch.judge(nodes).outward
            away = (nodes - centres) * masks
            lengths = np.linalg.norm([spokes, away], axis=2, keepdims=True)
            nodes += away * np.maximum(lengths[0] / (lengths[1] + 1e-9 * room) - 1.0, 0.0)
        nodes = np.vstack([nodes, stretch.points[::4]])  # the region may bend, as legs do not
    elif scene.axes == 3:  # below the path there may be a table
        nodes = nodes[nodes[:, 2] >= points[:, 2].min() - 0.1 * room]
    places, clear = stretch.judge(nodes), scene.clearances(nodes).min(axis=1) > 0.99 * room
    return nodes[clear & (places.strays < reach) & (places.outside <= stretch.allowed)]


def _search(
    scene: Scene, nodes: Array, exits: int, stretch: _Stretch, room: float
) -> Generator[None, None, tuple[Array, int] | None]:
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
