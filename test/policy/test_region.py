"""The learned fields steer: the arm is free where the demonstrations spread, and firm elsewhere."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.shapes import drive, learn, poses

import pnpf_ros
from pnpf_ros.benchmarks.ablation import corridor, without

TILT = Rotation.from_rotvec((0.7, -0.4, 1.1))


@cache
def hall(kind="flat"):
    """The corridor: as it is, tilted and three times as fast, or as poses."""
    if kind == "poses":
        return learn([poses(d, np.outer(d[:, 0], (0, 0, 0.5))) for d in corridor()], "pose")
    return learn([TILT.apply(d) for d in corridor(2.0)] if kind == "tilted" else corridor())


def pushed(kind, push, model=None):
    """Positions in the corridor's own axes, from a push at x = 0.2 on."""
    turn, policy = (
        TILT if kind == "tilted" else Rotation.identity(),
        pnpf_ros.Policy(model or hall(kind)),
    )
    calm = pnpf_ros.rollout(policy.model, policy.model.start).states
    when = np.argmax(turn.inv().apply(calm[:, :3])[:, 0] > 0.2)
    jump = np.r_[turn.apply(push), np.zeros(calm.shape[1] - 3)]
    states, steps = drive(policy, calm[0], 2000, change=lambda tick, x: x + jump * (tick == when))
    assert steps[-1].done
    return turn.inv().apply(states[when:, :3])


@pytest.mark.parametrize("kind", ["flat", "tilted", "poses"])
@pytest.mark.parametrize("side", [1, -1])
def test_inside_the_region_a_push_is_kept_and_the_goal_is_still_reached(kind, side):
    path = pushed(kind, (0, 0.05 * side, 0))
    assert (side * path[path[:, 0] < 0.48, 1] > 0.045).all()
    assert np.allclose(path[-1], (0.6, 0, 0), atol=0.001)


@pytest.mark.parametrize("kind", ["flat", "tilted", "poses"])
@pytest.mark.parametrize("push", [(0, 0, 0.03), (0, 0.05, -0.03)])
def test_outside_it_the_arm_is_back_before_it_has_gone_far(kind, push):
    path = pushed(kind, push)
    later = path[(path[:, 0] > path[0, 0] + 0.06) & (path[:, 0] < 0.45)]
    assert abs(later[:, 2]).max() < 0.003
    assert np.allclose(later[:, 1], push[1], atol=0.005)  # only what lay outside is taken back


def test_the_region_ends_where_the_demonstrations_do_whatever_the_start():
    x, y, _ = pushed("flat", (0, 0.12, 0)).T
    assert np.allclose(y[(x > 0.26) & (x < 0.45)], 0.08, atol=0.003)
    path = pnpf_ros.rollout(hall(), (0, 0, 0.03)).states
    assert abs(path[path[:, 0] > 0.12, 2]).max() < 0.003


def test_without_the_safety_network_a_push_out_is_kept():
    path = pushed("flat", (0, 0, 0.03), without(hall(), "safety"))
    assert (path[path[:, 0] < 0.3, 2] > 0.025).all()


def test_without_the_nominal_network_the_arm_does_not_close_in_as_the_demonstrations_do():
    shown = corridor()[-1] * (1, 5 / 8, 0)
    misses = []
    for model in (hall(), without(hall(), "nominal")):
        x, y, _ = pushed("flat", (0, 0.05, 0), model).T
        misses.append(abs(y - np.interp(x, shown[:, 0], shown[:, 1])).max())
    assert misses[0] < 0.006 < 0.012 < misses[1]


@pytest.mark.parametrize("kind", ["flat", "tilted"])
def test_a_detour_stays_inside_the_region_where_a_way_inside_is_free(kind):
    rng, model = np.random.default_rng(0), hall(kind)
    turn = TILT if kind == "tilted" else Rotation.identity()
    for _ in range(10):
        centre, radius = (
            rng.uniform((0.2, -0.02, -0.015), (0.4, 0.02, 0.015)),
            rng.uniform(0.02, 0.07),
        )
        path = pnpf_ros.rollout(
            model, model.start, obstacles=[pnpf_ros.Sphere(turn.apply(centre), radius)]
        )
        states = turn.inv().apply(path.states)
        assert path.done
        assert np.linalg.norm(states - centre, axis=1).min() > radius
        assert (abs(states[:, 1:]).max(axis=0) < (0.082, 0.003)).all()


def test_a_detour_leaves_the_region_where_it_must():
    path = pnpf_ros.rollout(hall(), hall().start, obstacles=[pnpf_ros.Sphere((0.3, 0, 0), 0.1)])
    assert path.done
    assert np.linalg.norm(path.states - (0.3, 0, 0), axis=1).min() > 0.1


def peak(positions, dt):
    """The largest acceleration, from rest to rest."""
    padded = np.pad(positions, [(1, 1), (0, 0)], mode="edge")
    return np.linalg.norm(np.diff(padded, 2, axis=0), axis=1).max() / dt**2


@pytest.mark.parametrize("dt", [0.002, 0.02])
@pytest.mark.parametrize(("kind", "seconds"), [("flat", 6.0), ("tilted", 2.0), ("poses", 6.0)])
def test_commands_are_smooth_from_rest_and_round_a_column(kind, seconds, dt):
    model, shown = hall(kind), peak(corridor(seconds)[4], 0.01)
    beside = model.start + np.r_[0.01, -0.02, 0.01, np.zeros(len(model.start) - 3)]
    for start in (model.start, beside):
        assert peak(pnpf_ros.rollout(model, start, dt).states[:, :3], dt) < 3 * shown
    column = pnpf_ros.Column(model.path[len(model.path) // 2, :2], 0.04)
    path = pnpf_ros.rollout(model, model.start, dt, obstacles=[column])
    assert path.done
    assert peak(path.states[:, :3], dt) < 10 * shown
