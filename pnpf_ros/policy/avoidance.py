"""Keeping out of obstacles: a repulsive energy, a detour where they cover the path, a barrier.

A repulsive potential alone neither guarantees clearance nor gets past an obstacle met head on.
"""

import copy
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Array, Vector
from pnpf_ros.core.obstacles import Scene
from pnpf_ros.policy.detour import find_way
from pnpf_ros.policy.energies import EnergyTerm, Situation
from pnpf_ros.policy.flow import Flow
from pnpf_ros.policy.track import Track

# Lengths are shares of the task's scale.
MARGIN = 0.025  # the clearance that the repulsion and the detours aim for
SKIN = 0.002  # the clearance that the barrier holds
LOOK = 0.06  # how far ahead the path is checked
REACH = 1.0  # how far from the path a detour may lead
HORIZON = 6.0  # how much of the path it may leave out
BRAKE = 0.3  # s; a clearance may shrink no faster than it would vanish in this time
ARRIVAL = 0.2  # s before a waypoint, from when the arm turns or slows for it
RETRY = 0.2  # s between searches for a way while blocked
SEARCH_RATE, SEARCH_STEPS = 1500, 5  # steps of a search a second, and at least a tick
DODGE = 2.0  # the arm may get out of the way at this many times its top speed


class _Waypoint(NamedTuple):
    position: Array  # (m,) in the obstacles' frame
    progress: float
    leg: float  # length of the straight line that leads to it


class Avoidance:
    """Steers one `Flow` among obstacles, which stand in the frame of the state.

    Attributes:
        blocked: Whether the last call found no way on.
    """

    def __init__(self, flow: Flow) -> None:
        self._flow, self._paths = flow, Track(flow.track.model)
        self._scale = flow.track.model.scale
        self._margin = MARGIN * self._scale
        self._axes = min(3, flow.track.model.points.shape[1])
        self._frame: Vector | None = None
        self._origin, self._turn = np.zeros(self._axes), np.eye(self._axes)
        self.scene = Scene(self._axes)
        self.forget()

    def forget(self) -> None:
        """Drop the plan, as the arm or the phase was moved."""
        self.blocked, self._retry = False, 0.0
        self._way: list[_Waypoint] = []
        self._search: Iterator[None] | None = None

    def steer(
        self,
        point: Array,
        position: Array,
        dt: float,
        frame: Vector | None,
        terms: list[EnergyTerm],
    ) -> Array:
        """The rate of `point`, whose `position` (m,) is given in the obstacles' frame."""
        flow, scene = self._flow, self.scene
        clearances = scene.clearances(position)
        nearest = clearances.min(initial=np.inf)
        horizon = max(BRAKE, 2.0 * dt)
        closing = horizon * (flow.top_speed + scene.top_speed)
        if nearest > max(closing, LOOK * self._scale) + self._margin and not self._way:
            self.forget()
            flow.observe(point, dt)
            return flow.steer(dt, terms)
        self._place(frame)
        if self._way and self._outdated(position):
            self._way = []
        if not self._way:
            flow.observe(point, dt)
            self._look_ahead(position, nearest, dt)
        if self._way:
            rate = self._go_round(point, position, dt)
        elif self.blocked:
            rate = 0.0 * point
        else:
            rate = flow.steer(dt, [*terms, self.repulsion] if nearest < self._margin else terms)
        closing = horizon * (float(rate.dot(rate)) ** 0.5 + scene.top_speed)
        if flow.done or nearest - SKIN * self._scale > closing:
            return rate
        return self._barrier(rate, position, clearances, horizon)

    def repulsion(self, at: Situation) -> tuple[float, Array]:
        """The energy term of the obstacles. Never steeper than the nominal, it cannot stall."""
        position = self._outward(at.point[: self._axes])
        clearances = self.scene.clearances(position)
        # A soft minimum, so that the push does not flip in a gap between two obstacles.
        blend, nearest = self._margin / 8, clearances.min()
        shares = np.exp((nearest - clearances) / blend)
        depth = max(1.0 - (nearest - blend * np.log(shares.sum())) / self._margin, 0.0)
        # None at a gate, which must be reached even if it is close to an obstacle.
        phase = self._flow.phase
        weight = self._flow.pace / self._flow.gain * (phase.progress < phase.gate)
        root = np.hypot(1.0, depth)
        gradient = np.zeros_like(at.point)
        away = shares @ self.scene.normals(position) @ self._turn / shares.sum()
        gradient[: self._axes] = -weight * depth / root * away
        return weight * self._margin * (root - 1.0), gradient

    def _place(self, frame: Vector | None) -> None:
        if frame != self._frame:
            pose, self._frame = frame or rotations.IDENTITY_POSE, frame
            self._origin = np.array(pose[:3])
            self._turn = np.array(rotations.rotate(pose[3:], list(np.eye(3))))

    def _outward(self, positions: Array) -> Array:
        return positions @ self._turn.T + self._origin

    def _centre(self, progress: float) -> Array:
        phase = self._flow.phase
        return self._flow.track.locate(phase.before_end(progress), phase.lane)[0]

    def _look_ahead(self, position: Array, nearest: float, dt: float) -> None:
        """Plan a detour if the way to the path just ahead is not clear."""
        phase, look = self._flow.phase, LOOK * self._scale
        ahead = phase.before_gate(phase.progress + look) - phase.progress
        clear = nearest > look + min(self._flow.at.distance, look) + 0.5 * self._margin
        if not clear:
            target = self._outward(self._centre(phase.progress + ahead)[: self._axes])
            passing = self.scene.passing(position, target).min()
            there = np.linalg.norm(target - position) < 0.25 * self._margin
            clear = passing > (0.0 if there else 0.5 * self._margin)
        self._retry -= dt
        if clear:
            self.forget()
        elif self._retry <= 0:
            self._search = self._search or self._plan(position, ahead)
            steps = max(SEARCH_STEPS, round(SEARCH_RATE * dt))
            if len(list(islice(self._search, steps))) < steps:
                self._search, self.blocked = None, not self._way
                self._retry = RETRY * self.blocked

    def _plan(self, position: Array, ahead: float) -> Iterator[None]:
        phase, scene = self._flow.phase, copy.copy(self.scene)
        # A pause is part of the task, like the goal: it is waited for, never left out.
        end = phase.before_end(min(phase.next_pause(), phase.progress + HORIZON * self._scale))
        count = 2 + int((end - phase.progress) / (0.25 * self._margin))
        arcs = np.linspace(min(phase.progress, end), end, count)
        path = self._outward(self._paths.locate(arcs, phase.lane)[0][: self._axes].T)
        first = int(np.searchsorted(arcs, phase.progress + ahead))
        found = yield from find_way(scene, position, path, first, self._margin, REACH * self._scale)
        if found:
            waypoints, last = found
            legs = np.linalg.norm(np.diff(np.vstack([position, waypoints]), axis=0), axis=1)
            shares = legs.cumsum() / (legs.sum() + 1e-300)
            progress = arcs[0] + shares * (arcs[last] - arcs[0])
            self._way = list(map(_Waypoint, waypoints, progress.tolist(), legs.tolist()))
            self._planned_for = (scene, path[last], arcs[last])
            self._leg_start = phase.progress

    def _outdated(self, position: Array) -> bool:
        """Whether the obstacles, the task's frame or the arm have moved off the plan."""
        scene, end, progress = self._planned_for
        shift = math.dist(self._outward(self._centre(progress)[: self._axes]), end)
        waypoint = self._way[0]
        return bool(
            max(self.scene.drift_from(scene), shift) > 0.5 * self._margin
            or np.linalg.norm(waypoint.position - position) > waypoint.leg + 4 * self._margin
            or self.scene.passing(position, waypoint.position).min()
            < min(0.0, self.scene.clearances(position).min() - SKIN * self._scale)
        )

    def _go_round(self, point: Array, position: Array, dt: float) -> Array:
        """Head for the next waypoint. The phase and the other coordinates keep in step."""
        flow, waypoint = self._flow, self._way[0]
        line = self._centre(waypoint.progress) - point
        line[: self._axes] = (waypoint.position - position) @ self._turn
        left, length = float(np.linalg.norm(line[: self._axes])), float(np.linalg.norm(line))
        share = min(left / (waypoint.leg + 1e-300), 1.0)
        progress = waypoint.progress + share * (self._leg_start - waypoint.progress)
        pace = max(flow.phase.cell.pace * flow.speed, 0.3 * flow.gain)
        # The wider the turn-in, the less an arm with lag overshoots; it slows for a narrow one.
        reach, after = self._margin + ARRIVAL * pace, self._way[1:2]
        pace = min(pace, max(length / ARRIVAL, 0.2 * pace))
        if left < (0.2 if after else 0.5) * self._margin or (
            after
            and left < reach
            and self.scene.passing(position, after[0].position).min() > 0.5 * self._margin
        ):
            self._leg_start = progress = self._way.pop(0).progress
        flow.phase.reset(point, max(progress, flow.phase.progress), flow.phase.lane)
        return line * min(pace / (length + 1e-300), 1.0 / dt)

    def _barrier(self, rate: Array, position: Array, clearances: Array, horizon: float) -> Array:
        """Change the rate as little as will keep every clearance above the skin."""
        scene = self.scene
        normals = scene.normals(position)
        approach = np.maximum((normals * scene.velocities).sum(axis=1) + scene.growths, 0.0)
        least = approach - (clearances - SKIN * self._scale) / horizon
        velocity = self._turn @ rate[: self._axes]
        for _ in range(10):
            shortfalls = least - normals @ velocity
            if shortfalls.max(initial=0.0) <= 0:
                break
            velocity = velocity + shortfalls.max() * normals[shortfalls.argmax()]
        # Wedged between several, the projections may not settle. Slowing down always does.
        towards = np.maximum(-normals @ velocity, 1e-9 * self._flow.gain)
        allowed = np.maximum(clearances, 0.0) / horizon + 1e-9 * self._flow.gain
        fastest = DODGE * self._flow.top_speed / (float(np.linalg.norm(velocity)) + 1e-300)
        rate[: self._axes] = (
            velocity @ self._turn * (allowed / towards).min(initial=min(1, fastest))
        )
        return rate
