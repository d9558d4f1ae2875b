"""Finding a way round obstacles and back onto the path: A* over points that ring them."""

import heapq
import itertools

import numpy as np

from pnpf_ros.core.obstacles import Scene
from pnpf_ros.core.ops import Array

TIGHT = 0.25  # share of the margin that will do where there is no wider way
SLACK = 0.7  # share of the margin that a straight leg must keep
RINGED = 40  # only this many obstacles, the nearest, are gone round
EXITS = 8
WORK = 4000  # legs times obstacles that one step of the search may check

_ANGLES = np.arange(16) * np.pi / 8
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], axis=1)
_BALL = np.array([d for d in itertools.product((-1, 0, 1), repeat=3) if any(d)], dtype=float)
_BALL /= np.linalg.norm(_BALL, axis=1, keepdims=True)
# By an obstacle's axes: directions, and the stretch that keeps the legs between them clear.
_RINGS = {2: _CIRCLE / np.cos(np.pi / 16), 3: _BALL / np.cos(np.pi / 8)}


def find_way(
    scene: Scene, start: Array, path: Array, first: int, margin: float, reach: float
) -> tuple[Array, int] | None:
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
            nodes, costs = _ring_nodes(scene, start, path[: exits[0] + 1], room, reach)
            # With the full margin, skipping more of the path is no answer: try the tight one.
            exits = exits[: 1 if room == margin else EXITS]
            way = _search(scene, np.vstack([path[exits], nodes]), len(exits), costs, start, room)
            if way is not None:
                return way[0], int(exits[way[1]])
    return None


def _ring_nodes(
    scene: Scene, start: Array, stretch: Array, room: float, reach: float
) -> tuple[Array, Array]:
    """Free points round the obstacles near `stretch`, and how far each strays from it."""
    stretch = np.vstack([start, stretch[:: 1 + len(stretch) // 32], stretch[-1]])
    rings = []
    for i in np.argsort(scene.clearances(stretch).min(axis=0))[:RINGED]:
        directions = _RINGS[scene.obstacles[i].axes][:, : scene.axes]
        ring = scene.centres[i] + (scene.radii[i] + room) * directions
        # A column is passed at the height of the path beside it.
        apart = np.linalg.norm((ring[:, None] - stretch) * scene.masks[i], axis=2)
        rings.append(np.where(scene.masks[i] > 0, ring, stretch[apart.argmin(axis=1)]))
    nodes = np.vstack(rings)
    strays = np.linalg.norm(nodes[:, None] - stretch, axis=2).min(axis=1)
    usable = (scene.clearances(nodes).min(axis=1) > 0.99 * room) & (strays < reach)
    if scene.axes == 3:  # below the path there may be a table
        usable &= nodes[:, 2] >= stretch[:, 2].min() - 0.1 * room
    return nodes[usable], strays[usable]


def _search(
    scene: Scene, nodes: Array, exits: int, strays: Array, start: Array, room: float
) -> tuple[Array, int] | None:
    """The cheapest way to the lowest-numbered exit that has one. Exits are the first nodes."""
    nodes = np.vstack([nodes, start])
    tolls = np.concatenate([np.zeros(exits), 0.5 * strays, [0.0]])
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
        lengths = np.linalg.norm(nodes - nodes[node], axis=1)
        offers = costs[node] + lengths + tolls
        lengths[:exits] = 0.0  # the exits are always among the neighbours
        near = np.argsort(lengths)[: max(32, WORK // len(scene.radii))]
        near = near[offers[near] < costs[near]]
        clear = scene.passing(nodes[node], nodes[near]) >= np.minimum(needs[node], needs[near])
        for other in near[clear.all(axis=1)]:
            costs[other], parents[other] = offers[other], node
            heapq.heappush(heap, (offers[other] + left[other], other))
    if not closed[:exits].any():
        return None
    chain = [int(closed.argmax())]
    while parents[parents[chain[-1]]] >= 0:
        chain.append(parents[chain[-1]])
    return nodes[chain[::-1]], chain[0]
