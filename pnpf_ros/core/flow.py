"""The control law (equation 3) on points: down the potential's gradient, for one state or many."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from pnpf_ros.core.energies import (
    EnergyTerm,
    Situation,
    goal,
    lateral,
    periodic_safety,
    safety,
    total,
)
from pnpf_ros.core.ops import Array, Number
from pnpf_ros.core.phase import Phase
from pnpf_ros.core.safeguard import best_direction
from pnpf_ros.core.track import Track

# Lengths are shares of the task's scale.
SOFT = 0.02  # a pull fades out over at least this length,
RESPONSE = 0.3  # s; and over at least this time, so that an arm with lag does not swing
TRUST = 0.03  # this far outside the safe set, the task goes on at half its speed
LANE_REACH = 3.0  # a start's offset is kept up to this many times the demonstrated ones
TOP_SPEED = 1.5  # times the fastest of the demonstrated motion
BRAKING = 0.08  # s to slow down for a gate, or 1% of the task if that is less
AT_GATE = 0.25  # of the speed that is left on arrival
STALL = 0.1  # the safeguard acts below this share of the nominal speed
PROBE = 0.02  # its step
# How close to the goal the task is done: metres, radians, or a share of the scale.
TOLERANCES = {"pose": 2.5e-4, "joint": 2e-4, "euclidean": 2e-4}
NOISY = 4.0  # in the first second at the goal, that grows by this factor, for a noisy sensor


class Flow:
    """Each tick, `observe` updates the phase from the point, and `steer` gives the point's rate.

    Attributes:
        at: The situation that was observed last.
        pace: The nominal speed there.
        done: Whether the goal was reached. It holds until `reset`.
    """

    def __init__(self, track: Track, speed: float, cycles: float, safeguard: bool = True) -> None:
        model = track.model
        self.track, self.speed, self._safeguard = track, speed, safeguard
        self.phase = Phase(track, cycles)
        self._ops, self._scale = track.ops, model.scale
        self._additions = not model.settings.paper_only
        self._mean_pace = track.length / float((np.diff(model.arcs) / model.paces).sum())
        self._top_pace = TOP_SPEED * float(model.paces.max())
        self._braking = min(BRAKING, 0.01 * model.duration)
        unit = model.scale if model.space == "euclidean" else 1.0
        self._tolerance = TOLERANCES[model.space] * unit
        wall = periodic_safety if model.periodic else safety
        self._terms: list[EnergyTerm] = [wall, lateral] if self._additions else [wall]

    @property
    def gain(self) -> float:
        """The paper's alpha: the speed that a gradient of length 1 commands."""
        return self._mean_pace * self.speed

    @property
    def top_speed(self) -> float:
        return self._top_pace * self.speed

    def reset(self, point: Array, progress: Number = None) -> None:
        """Begin at `point`: at the task's beginning, or with no start offset at a `progress`."""
        ops, offset, zero = self._ops, 0.0 * point, 0.0 * self._ops.split(point)[0]
        if progress is None:
            progress = zero
            centre, cell = self.track.centre(zero, offset)
            offset = point - centre
            size = ops.sqrt(ops.dot(offset, offset)) + 1e-12 * self._scale
            # A start far beyond the demonstrated ones says nothing about the way.
            offset = offset * ops.min(1.0, LANE_REACH * cell.spread / size) ** 2
        self.phase.reset(point, progress, offset)
        self.done: Number = zero > 0
        self._rate_size: Number = 0.0

    def observe(self, point: Array, dt: float, by_hand: bool = False) -> None:
        """Update the phase from a new point, `dt` seconds after the last."""
        ops, phase, track = self._ops, self.phase, self.track
        waiting = phase.floor == phase.gate
        self._guess = guess = phase.predict(point, self._rate_size * dt)
        centre, cell = track.centre(guess, phase.offset)
        phase.cell = cell
        deviation = point - centre
        distance = ops.sqrt(ops.dot(deviation, deviation))
        # Taking the fields half a step ahead keeps each step from drifting outward on a curve.
        step = cell.pace * self.speed * dt
        self._ahead = ahead = phase.before_gate(guess + 0.5 * step * self._additions)
        self._nominal, self._uphill, outside, outward = track.fields(ahead, deviation)
        # Far outside the safe set, the arm returns before it goes on.
        excess = 2.0 * outside / (TRUST * self._scale) ** 2 * self._additions
        trust = 1.0 / (1.0 + excess * excess)
        phase.correct(guess - self._nominal, distance, trust * step)
        self.pace = track.cell(ahead).pace * self.speed * trust
        self._room = phase.gate - phase.progress
        soft = max(SOFT * self._scale, self.gain * max(RESPONSE, 4.0 * dt))
        phase.settle(distance, dt * self.speed, by_hand)
        self.at = Situation(
            point,
            phase.value,
            deviation,
            distance,
            outside,
            outward,
            cell.spread,
            soft,
            waiting,
            ops,
        )
        self._rate_size = 0.0

    def steer(self, dt: float, terms: Sequence[EnergyTerm] = ()) -> Array:
        """The point's rate of change for the next `dt` seconds, with `terms` beside our own."""
        ops, at, phase = self._ops, self.at, self.phase
        terms = [*self._terms, *terms]
        if ops.any(at.waiting):
            terms.append(goal)
            tolerance = self._tolerance * (1.0 + NOISY * ops.clip(-phase.wait, 0.0, 1.0))
            there = at.waiting & (phase.floor == phase.total) & (at.distance < tolerance)
            self.done = self.done | there
        # Slow down for a corner, which an arm would overshoot, and land on it.
        slowed = ops.min(AT_GATE * self.pace + self._room / self._braking, self._room / dt)
        pace = ops.min(self.pace, slowed)
        steepness = ops.max(ops.sqrt(ops.dot(self._uphill, self._uphill)), 1.0)
        rate = (-pace / steepness) * self._uphill - self.gain * total(terms, at)[1]
        size = ops.sqrt(ops.dot(rate, rate))
        stalled = size < STALL * pace
        if self._safeguard and ops.any(stalled):
            rate = ops.where(stalled, pace * self._escape(terms, pace / self.gain), rate)
            size = ops.where(stalled, pace, size)
        limit = self.top_speed * (1.0 - self.done)
        self._rate_size = ops.min(size, limit)
        return rate * (self._rate_size / (size + 1e-300)) if ops.any(size > limit) else rate

    def energies(self) -> tuple[Number, Number]:
        """At the last point: the nominal energy, and the sum of our other terms."""
        nominal = self.phase.total - self._guess + self._nominal
        return nominal, total(self._terms, self.at)[0]

    def _escape(self, terms: Sequence[EnergyTerm], nominal_weight: Number) -> Array:
        ops, at = self._ops, self.at

        def potential(direction: Array) -> Number:
            move = PROBE * self._scale * direction
            deviation = at.deviation + move
            nominal, _, outside, outward = self.track.fields(self._ahead, deviation)
            there = dataclasses.replace(
                at,
                point=at.point + move,
                deviation=deviation,
                distance=ops.sqrt(ops.dot(deviation, deviation)),
                outside=outside,
                outward=outward,
            )
            return nominal_weight * nominal + total(terms, there)[0]

        return best_direction(potential, at.point, ops)
