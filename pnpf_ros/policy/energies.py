"""Energy terms: what is added to the nominal energy to make the potential (equation 2)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.ops import Number, Ops

LATERAL_WEIGHT = 0.6


@dataclass(slots=True)
class Situation:
    """What an energy term is evaluated at. Lengths are in the unit of the state.

    Attributes:
        point: (d,) the state in the task's frame. For a pose, x, y, z and a scaled quaternion.
        phase: The task's phase.
        deviation: (d,) `point` less the nominal point of that phase.
        distance: The length of `deviation`.
        outside: The learned squared distance outside the safe set, halved.
        outward: (d,) its gradient.
        spread: How far the demonstrations lie from the path here.
        soft: The length over which a pull should fade out, for an arm with lag not to swing.
        waiting: Whether the phase is at the goal, a pause or a corner.
        ops: For the built-in terms, which also serve batches of states.
    """

    point: Array
    phase: Number
    deviation: Array
    distance: Number
    outside: Number
    outward: Array
    spread: Number
    soft: float
    waiting: Number
    ops: Ops


class EnergyTerm(Protocol):
    """Any function of a `Situation` that returns an energy and its gradient."""

    def __call__(self, at: Situation, /) -> tuple[Number, Array]:
        """The energy, in the unit of the state, and its gradient (d,) with respect to `at.point`.

        A gradient of length 1 moves the arm at the task's mean speed.
        """


def safety(at: Situation) -> tuple[Number, Array]:
    """The learned distance to the safe set, smoothed near zero, times the rising weight."""
    return _cone(at, 1.0 + at.ops.max(1.0 - at.phase, 0.0) ** 10)


def periodic_safety(at: Situation) -> tuple[Number, Array]:
    """The same with a constant weight, for a task that has no end to rise to (equation 4)."""
    return _cone(at, 1.0)


def lateral(at: Situation) -> tuple[Number, Array]:
    """A pull to the path inside the safe set too, weaker where the demonstrations spread."""
    return _bowl(at, LATERAL_WEIGHT, LATERAL_WEIGHT * at.soft + at.spread)


def goal(at: Situation) -> tuple[Number, Array]:
    """The attraction of the goal, or of a pause or corner, once the phase has reached it."""
    return _bowl(at, 1.0 * at.waiting, at.soft)


def total(terms: Iterable[EnergyTerm], at: Situation) -> tuple[Number, Array]:
    """The sum of at least one term, and its gradient."""
    first, *others = terms
    energy, gradient = first(at)
    for term in others:
        more, slope = term(at)
        energy, gradient = energy + more, gradient + slope
    return energy, gradient


def _cone(at: Situation, weight: Number) -> tuple[Number, Array]:
    root = at.ops.sqrt(at.soft * at.soft + 2.0 * at.outside)
    return weight * (root - at.soft), (weight / root) * at.outward


def _bowl(at: Situation, weight: Number, soft: Number) -> tuple[Number, Array]:
    root = at.ops.sqrt(soft * soft + at.distance * at.distance)
    return weight * (root - soft), (weight / root) * at.deviation
