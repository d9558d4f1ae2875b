"""The closed-loop phase (equations 3 and 5), kept as progress: the length of path travelled.

The nominal field says where along the path the state is. Three rules keep that estimate honest:

- Progress follows motion along the path, but not a single jump. After a jump the arm comes back
  to where it was, so no stretch is skipped or repeated.
- Corners and pauses are *gates*. Progress waits at each until the arm is there, so the two legs
  of a cusp are never confused.
- When the arm is pulled away, progress moves to a nearby part of the path if that fits much
  better. This is how it follows a drag back round a corner.
"""

import math

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.ops import Number
from pnpf_ros.policy.energies import Situation
from pnpf_ros.policy.track import Lane, Track

# Lengths are shares of the task's scale.
JUMP = 0.03  # an uncommanded move of this length within one tick
NEAR = 0.02  # a gate opens for an arm this close, beyond the demonstrations' spread
ARRIVED = 0.0003  # progress this close to a gate is at it
PULLED = 0.015  # the path is searched each time the arm is pulled this much further away
CATCH_UP = 3.0  # progress may move this many times as fast as the arm,
ASTRAY = 0.08  # but forwards half that when the arm is this far outside the safe set
UNDONE = 0.1  # taken back this far before a pause, the arm makes all of it again
BETTER = 0.7  # another part of the path must be this much nearer
SEARCH = (-0.5, -0.75, -1.0, -1.4, -2.0, 0.5, 1.0, 1.5)  # along the path, in deviations


class Phase:
    """The progress of one state or a batch, in components.

    Attributes:
        progress: Length travelled, from 0 to `total`.
        floor, gate: The stops before and after it. They are equal while it waits at the gate.
        wait: Seconds left of the pause at the gate; below zero, the time since it ended.
        forward: Whether the last move went on along the path.
        lane: The path that this motion's start chose.
    """

    def __init__(self, track: Track, cycles: float) -> None:
        self._track, self._ops, self._scale = track, track.ops, track.model.scale
        self._cycles, self._jump, self._radius = cycles, JUMP * self._scale, track.model.radius
        self._tiny = 1e-7 * track.length
        self._checked = not track.model.settings.paper_only
        self.total = cycles * track.length
        self._last = self.total - self._tiny

    def reset(self, point: Array, progress: Number, lane: Lane) -> None:
        self.lane = lane
        self.move_to(progress)
        centre, _, self.cell = self._track.locate(self.before_gate(progress), lane)
        self._point, self._sudden = point, False
        self._calm = self._ops.sqrt(self._ops.dot(point - centre, point - centre))

    @property
    def value(self) -> Number:
        """The phase now, which is exactly 0 at the end."""
        return self.of(self.progress) * (self.progress < self.total)

    def of(self, progress: Number) -> Number:
        """The phase: from `cycles` to 0, or from 1 to 0 in each lap of an endless run."""
        laps = progress / self._track.length
        return 1.0 - laps % 1.0 if self._cycles == math.inf else self._cycles - laps

    def before_gate(self, progress: Number) -> Number:
        """`progress`, held just short of the gate, so that look-ups stay on this side of it."""
        return self._ops.min(progress, self.gate - self._tiny)

    def before_end(self, progress: Number) -> Number:
        """`progress`, held just short of the task's end."""
        return self._ops.min(progress, self._last)

    def next_pause(self) -> Number:
        """The progress just short of the next pause, which may be the present one."""
        return self._track.stretch(self.before_gate(self.progress), True)[1] - self._tiny

    def move_to(self, progress: Number) -> None:
        """Set the progress, and find the gates around it."""
        self.progress = progress
        self.floor, gate, pause = self._track.stretch(self.before_end(progress))
        self.gate = self._ops.min(gate, self.total)
        self.wait = self._pause = pause * (gate < self._last)

    def predict(self, point: Array, rate: Array, speed: Number, dt: float) -> Number:
        """Guess the progress of a point, `dt` after a `rate` of size `speed` was commanded."""
        ops = self._ops
        move, self._point = point - self._point, point
        sudden = ops.dot(move, move) > (self._jump + 1.5 * speed * dt) ** 2
        # A second long move in a row is no jump, but a fast drag.
        self._steady = (sudden <= self._sudden) >= self._checked
        self._sudden = sudden
        self._along = along = ops.dot(self.cell.tangent, move) * self._steady
        self._back, self.forward = ops.min(along, 0.0), (along > 0) & self._checked
        if ops.any(self._back):  # our own way back to the path undoes no progress
            asked = ops.min(ops.dot(self.cell.tangent, rate) * dt * (speed > 0), 0.0)
            self._back = ops.min(self._back - asked * (1 + 1e-6), 0.0)
        guess = self.progress + ops.max(along, self._back)
        return self.before_gate(ops.max(guess, self.floor))

    def correct(self, estimate: Number, at: Situation, creep: Number) -> None:
        """Move towards the nominal field's `estimate`; ahead by `creep` even for an arm at rest."""
        ops = self._ops
        if self._checked:
            reach = CATCH_UP * (at.distance < self._radius)
            astray = 2.0 * at.outside / (ASTRAY * self._scale) ** 2
            back = reach * self._back
            ahead = reach * ops.max(self._along / (1.0 + astray * astray), creep)
            estimate = ops.clip(estimate, self.progress + back, self.progress + ahead)
        self.progress = ops.clip(estimate, self.floor, self.gate)
        arrived = self.progress > self.gate - ARRIVED * self._scale
        if ops.any(arrived):
            self.progress = ops.where(arrived, self.gate, self.progress)
            self.floor = ops.where(arrived, self.gate, self.floor)

    def settle(self, distance: Number, seconds: float, by_hand: bool) -> None:
        """Let `seconds` of a pause pass, open the gate when it is time, and follow a pull."""
        ops = self._ops
        waiting = self.floor == self.gate
        if ops.any(waiting):
            waiting = waiting & (distance < NEAR * self._scale + self.cell.spread)
            self.wait = self.wait - seconds * waiting
            self._move_some(waiting & (self.wait <= 0) & (self.gate < self._last), self.gate)
        undone = self.progress < self.gate - UNDONE * self._scale
        self.wait = ops.where(undone, self._pause, self.wait)
        self._calm = ops.where(self._steady, ops.min(self._calm, distance), distance)
        pulled = distance > self._calm + PULLED * self._scale
        if self._checked and ops.any(pulled):
            self._search(pulled, distance, by_hand)

    def _search(self, pulled: Number, distance: Number, by_hand: bool) -> None:
        ops, track = self._ops, self._track
        limit = math.inf if by_hand else self.next_pause()  # a push must not skip a pause
        # Forwards, only cut what the demonstrations themselves would.
        close = distance < 2 * NEAR * self._scale + self.cell.spread
        limit = ops.where(close, self.before_end(limit), self.before_gate(self.progress))
        best, nearest = self.progress, BETTER * distance
        for share in SEARCH:
            candidate = ops.max(ops.min(self.progress + share * distance, limit), 0.0)
            deviation = self._point - track.locate(candidate, self.lane)[0]
            apart = ops.sqrt(ops.dot(deviation, deviation))
            best = ops.where(apart < nearest, candidate, best)
            nearest = ops.min(apart, nearest)
        moved = pulled & (nearest < BETTER * distance)
        self._calm = ops.where(pulled, ops.where(moved, nearest, distance), self._calm)
        self._move_some(moved, best)

    def _move_some(self, chosen: Number, progress: Number) -> None:
        ops = self._ops
        if ops.any(chosen):
            floor, gate, wait, pause = self.floor, self.gate, self.wait, self._pause
            self.move_to(ops.where(chosen, progress, self.progress))
            # A small push back does not undo what has been waited.
            other = (self.gate > gate + self._tiny) | (self.gate < gate - self._tiny)
            self.wait = self.wait * (self.gate > floor + self._tiny)
            self.wait = ops.where(chosen & other, self.wait, wait)
            self.floor = ops.where(chosen, self.floor, floor)
            self.gate = ops.where(chosen, self.gate, gate)
            self._pause = ops.where(chosen, self._pause, pause)
            self.cell = self._track.locate(self.before_gate(self.progress), self.lane)[2]
