"""Running a model on an ideal arm, which does exactly what it is told."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pnpf_ros.core import rotations
from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.obstacles import Obstacle
from pnpf_ros.core.ops import MANY, ONE
from pnpf_ros.policy.energies import EnergyTerm
from pnpf_ros.policy.flow import Flow
from pnpf_ros.policy.inputs import DT, SPEED, checked_cycles, checked_state
from pnpf_ros.policy.policy import Policy, State
from pnpf_ros.policy.track import Track
from pnpf_ros.skill.model import Model

MAX_STATES = 20_000_000  # expected, over all the rollouts of one call
PATIENCE = 4.0  # a rollout is given up after this many times its expected time


class Rollout(NamedTuple):
    """A timed path.

    Attributes:
        times: (N,) seconds from 0.
        states: (N, d), beginning with the start.
        phases: (N,).
        done: The task ended by itself, at the last state.
        blocked: At the last state, the arm was waiting for an obstacle to go.
    """

    times: Array
    states: Array
    phases: Array
    done: bool
    blocked: bool


def rollout(
    model: Model,
    start: State,
    dt: float = 0.02,
    *,
    obstacles: Sequence[Obstacle] | Callable[[float], Sequence[Obstacle]] = (),
    speed: float = 1.0,
    cycles: float = 1,
    frame: State | Callable[[float], State] | None = None,
    terms: Iterable[EnergyTerm] = (),
) -> Rollout:
    """Step a `Policy` from `start` until it is done, blocked for good or out of time.

    `obstacles` and `frame` are as for `Policy.step`, or functions of the time in seconds.
    """
    policy = Policy(model, speed=speed, cycles=cycles, terms=terms)
    moving = callable(obstacles) or callable(frame)
    if isinstance(obstacles, Iterator):  # it would be empty after the first tick
        obstacles = list(obstacles)
    obstacles_at = obstacles if callable(obstacles) else lambda _: obstacles
    frame_at = frame if callable(frame) else lambda _: frame
    policy.reset(start, frame_at(0.0))
    state: Sequence[float] = [float(x) for x in start]
    pose = frame_at(0.0)
    local = state if pose is None else rotations.compose(rotations.invert(list(pose)), state)
    dt = DT.check(dt)
    states, phases = [], []
    for tick in range(_step_limit(model, np.array([local]), dt, speed, cycles)):
        step = policy.step(state, dt, obstacles_at(tick * dt), frame_at(tick * dt))
        states.append(state)
        phases.append(step.phase)
        if step.done or (step.blocked and not moving and not step.velocity.any()):
            break
        state = model.geometry.advance(state, step.velocity.tolist(), dt, ONE)
    times = dt * np.arange(len(states))
    return Rollout(times, np.array(states), np.array(phases), step.done, step.blocked)


def rollout_many(
    model: Model,
    starts: Sequence[State] | Array,
    dt: float = 0.02,
    *,
    speed: float = 1.0,
    cycles: float = 1,
) -> list[Rollout]:
    """What `rollout` gives for each of `starts` (B, d), computed for all at once."""
    laps, dt, speed = checked_cycles(model, cycles), DT.check(dt), SPEED.check(speed)
    size, geometry = model.points.shape[1], model.geometry
    batch = np.array(
        [checked_state(s, size, model.space == "pose", "start") for s in starts], float
    )
    if not len(batch):
        return []
    flow, state = Flow(Track(model), speed, laps), list(batch.T)
    flow.reset(geometry.embed(state, model.points[0].tolist(), MANY))
    states, phases, counts = [], [], np.zeros(len(batch), dtype=int)
    for _ in range(_step_limit(model, batch, dt, speed, cycles)):
        counts += ~flow.done
        point = geometry.embed(state, flow.phase.cell.first, MANY)
        flow.observe(point, dt)
        velocity = geometry.velocity(point, flow.steer(dt), MANY)
        states.append(state)
        phases.append(flow.phase.value)
        if flow.done.all():
            break
        state = list(geometry.advance(state, list(velocity), dt, MANY))
    all_states, all_phases = np.array(states), np.array(phases)
    return [
        Rollout(dt * np.arange(n), all_states[:n, :, i], all_phases[:n, i], bool(done), False)
        for i, (n, done) in enumerate(zip(counts, flow.done, strict=True))
    ]


def _step_limit(model: Model, starts: Array, dt: float, speed: float, cycles: float) -> int:
    laps = checked_cycles(model, cycles)
    if laps == math.inf:
        raise PnpfError("a rollout needs a number of cycles; only a Policy can run until stopped")
    away = np.linalg.norm(model.geometry.points(starts) - model.points[0], axis=1).max()
    expected = model.duration * (laps + (away + model.scale) / model.arcs[-1]) / speed / dt
    if expected * len(starts) > MAX_STATES:
        raise PnpfError(
            f"this would take about {expected * len(starts):.3g} states, and the limit is "
            f"{MAX_STATES}: use a larger dt, fewer cycles, or starts nearer to the task"
        )
    return int(PATIENCE * expected + 5.0 / dt) + 200
