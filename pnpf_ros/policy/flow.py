"""The control law (equation 3) on points: down the potential's gradient, for one state or many."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.ops import Number
from pnpf_ros.policy.energies import (
    EnergyTerm,
    Situation,
    goal,
    lateral,
    periodic_safety,
    safety,
    total,
)
from pnpf_ros.policy.phase import Phase
from pnpf_ros.policy.safeguard import best_direction
from pnpf_ros.policy.track import Track

# Lengths are shares of the task's scale.
SOFT = 0.02  # a pull fades out over at least this length,
RESPONSE = 0.3  # s; and over at least this time, so that an arm with lag does not swing
TRUST = 0.035  # this far from the path, the task goes on at half its speed
RETHINK, SLACK = 0.3, 0.001  # a guess of the progress is well off by this share of a step and this
TOP_SPEED = 1.5  # times the fastest of the demonstrated motion
BRAKING = 0.08  # s to slow down for a gate, or 1% of the task if that is less
AT_GATE = 0.25  # of the speed that is left on arrival
STALL = 0.1  # the safeguard acts below this share of the nominal speed
PROBE = 0.02  # its step
# How close to the goal the task is done: metres, radians, or a share of the scale.
TOLERANCES = {"pose": 1.5e-4, "joint": 1e-4, "euclidean": 1e-4}
NOISY = 10.0  # in two seconds at the goal, that grows by this factor, for a noisy sensor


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
        ours = not model.settings.paper_only
        self._lead, self._distrust = 0.5 * ours, ours / (TRUST * model.scale) ** 2
        self._flattest = 0.5 if ours else 1.0  # steeper nominal gradients are scaled to length 1
        self._soft, self._slack = SOFT * model.scale, SLACK * model.scale
        self._mean_pace = track.length / float((np.diff(model.arcs) / model.paces).sum())
        self._top_pace = TOP_SPEED * float(model.paces.max())
        self._braking = min(BRAKING, 0.01 * model.duration)
        unit = model.scale if model.space == "euclidean" else 1.0
        self._tolerance = TOLERANCES[model.space] * unit
        wall = periodic_safety if model.periodic else safety
        self._terms: list[EnergyTerm] = [wall, lateral] if ours else [wall]

    @property
    def gain(self) -> float:
        """The paper's alpha: the speed that a gradient of length 1 commands."""
        return self._mean_pace * self.speed

    @property
    def top_speed(self) -> float:
        return self._top_pace * self.speed

    def reset(self, point: Array, progress: Number = None) -> None:
        """Begin at `point`: at the task's beginning, or on the nominal path at a `progress`."""
        zero = 0.0 * self._ops.split(point)[0]
        if progress is None:
            self.phase.reset(point, zero, self.track.lane(point))
        else:
            self.phase.reset(point, progress, self.track.lane(self.track.model.points[0]))
        self.done: Number = zero > 0
        self._rate, self._rate_size = 0.0 * point, zero
        self._progress = self._nominal = zero

    def observe(self, point: Array, dt: float, by_hand: bool = False) -> None:
        """Update the phase from a new point, `dt` seconds after the last."""
        ops, phase = self._ops, self.phase
        guess = phase.predict(point, self._rate, self._rate_size, dt)
        # In a tight bend the fields before and after the move disagree. Going by the one that
        # is further on keeps the phase from sticking between them.
        before = self._progress - self._nominal + guess - phase.progress
        at = self._evaluate(point, guess, dt)
        phase.correct(ops.max(guess - self._nominal, before * phase.forward), at, self.pace * dt)
        # One evaluation serves the phase and the control, unless the guess was well off.
        corrected = phase.before_gate(phase.progress)
        off = abs(corrected - guess) > RETHINK * (self.pace * dt + self._slack)
        if ops.any(off):
            at = self._evaluate(point, ops.where(off, corrected, guess), dt)
        self._room, self._rate_size = phase.gate - phase.progress, 0.0
        phase.settle(at.distance, dt * self.speed, by_hand)

    def _evaluate(self, point: Array, progress: Number, dt: float) -> Situation:
        ops, phase, track = self._ops, self.phase, self.track
        centre, self._drift, cell = track.locate(progress, phase.lane)
        phase.cell, self._progress = cell, progress
        deviation = point - centre
        # Taking the fields half a step ahead keeps each step from drifting outward on a curve.
        self._ahead = phase.before_gate(progress + self._lead * cell.pace * self.speed * dt)
        pace, (self._nominal, self._uphill, outside, outward) = track.fields(self._ahead, deviation)
        # Far from the path, and sooner outside the safe set, the arm returns before it goes on.
        squared = ops.dot(deviation, deviation)
        excess = (squared + 2.0 * outside) * self._distrust
        self.pace = pace * self.speed / (1.0 + excess * excess)
        response = self.gain * (RESPONSE if 4.0 * dt < RESPONSE else 4.0 * dt)
        self.at = Situation(
            point,
            phase.of(progress),
            deviation,
            ops.sqrt(squared),
            outside,
            outward,
            cell.spread,
            response if response > self._soft else self._soft,
            progress < phase.floor,
            ops,
        )
        return self.at

    def steer(self, dt: float, terms: Sequence[EnergyTerm] = ()) -> Array:
        """The point's rate of change for the next `dt` seconds, with `terms` beside our own."""
        ops, at, phase = self._ops, self.at, self.phase
        terms = [*self._terms, *terms]
        if ops.any(at.waiting):
            terms.append(goal)
            tolerance = self._tolerance * NOISY ** ops.clip(-0.5 * phase.wait, 0.0, 1.0)
            there = at.waiting & (phase.floor == phase.total) & (at.distance < tolerance)
            self.done = self.done | there
        # Slow down for a corner, which an arm would overshoot, and land on it.
        slowed = ops.min(AT_GATE * self.pace + self._room / self._braking, self._room / dt)
        pace = ops.min(self.pace, slowed)
        steepness = ops.max(ops.sqrt(ops.dot(self._uphill, self._uphill)), self._flattest)
        rate = pace * (self._drift - self._uphill / steepness) - self.gain * total(terms, at)[1]
        size = ops.sqrt(ops.dot(rate, rate))
        stalled = size < STALL * pace
        if self._safeguard and ops.any(stalled):
            rate = ops.where(stalled, pace * self._escape(terms, pace / self.gain), rate)
            size = ops.where(stalled, pace, size)
        limit = self.top_speed * (1.0 - self.done)
        self._rate_size = ops.min(size, limit)
        self._rate = rate * (self._rate_size / (size + 1e-300)) if ops.any(size > limit) else rate
        return self._rate

    def energies(self) -> tuple[Number, Number]:
        """At the last point: the nominal energy, and the sum of our other terms."""
        nominal = self.phase.total - self._progress + self._nominal
        return nominal, total(self._terms, self.at)[0]

    def displaced(self, move: Array) -> tuple[Number, Situation]:
        """The nominal field and the situation at the same phase, `move` from the last point."""
        deviation = self.at.deviation + move
        nominal, _, outside, outward = self.track.fields(self._ahead, deviation)[1]
        return nominal, dataclasses.replace(
            self.at,
            point=self.at.point + move,
            deviation=deviation,
            distance=self._ops.sqrt(self._ops.dot(deviation, deviation)),
            outside=outside,
            outward=outward,
        )

    def _escape(self, terms: Sequence[EnergyTerm], nominal_weight: Number) -> Array:
        def potential(direction: Array) -> Number:
            nominal, there = self.displaced(PROBE * self._scale * direction)
            return nominal_weight * nominal + total(terms, there)[0]

        return best_direction(potential, self.at.point, self._ops)
