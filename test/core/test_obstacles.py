"""Matching obstacles from one update to the next."""

import itertools

import numpy as np
import pytest

from pnpf_ros.core.errors import PnpfError
from pnpf_ros.core.obstacles import MAX_OBSTACLES, Column, Scene, Sphere


def test_each_of_many_obstacles_gets_its_own_velocity_in_any_order():
    random = np.random.default_rng(0)
    places = random.uniform(-1, 1, (MAX_OBSTACLES, 3))
    places[::2] = places[1::2] = places[::2] * (1, 1, 0)  # a column through each sphere
    velocities = random.uniform(-0.002, 0.002, places.shape) * (1, 1, 0)

    def at(time):
        moved = places + time * velocities
        return [Sphere(p, 0.01) if n % 2 else Column(p[:2], 0.01) for n, p in enumerate(moved)]

    scene, order = Scene(3), random.permutation(MAX_OBSTACLES)
    scene.update(at(0.0), 0.02)
    later = at(0.02)
    scene.update([later[n] for n in order], 0.02)
    np.testing.assert_allclose(scene.velocities, velocities[order], atol=1e-9)


def test_obstacles_past_the_limit_are_refused_unread():
    endless = itertools.repeat(Column((0, 0), 1), 100 * MAX_OBSTACLES)
    with pytest.raises(PnpfError, match="limit, 1000"):
        Scene(2).update(endless, 0.02)
    assert next(endless, None)
