"""Rotations, state spaces and curve distances, against independent implementations."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pnpf_ros.core import rotations
from pnpf_ros.core.spaces import PoseSpace
from pnpf_ros.training.warping import dtw_distances, dtw_matches, frechet_distances


@pytest.mark.parametrize("angle", [0.0, 1e-9, 1.0, np.pi - 1e-6])
@pytest.mark.parametrize("sign", [1, -1])
def test_log_undoes_exp_near_zero_near_pi_and_for_either_sign(angle, sign):
    axes = np.random.default_rng(0).normal(size=(20, 3))
    vectors = angle * axes / np.linalg.norm(axes, axis=1, keepdims=True)
    quaternions = np.array([rotations.exp(vector) for vector in vectors])
    assert np.allclose(quaternions, Rotation.from_rotvec(vectors).as_quat())
    assert np.allclose([rotations.log(sign * q) for q in quaternions], vectors, atol=1e-9)


def test_poses_compose_and_invert_as_matrices_do():
    rng = np.random.default_rng(0)
    for _ in range(20):
        a, b = (np.r_[rng.normal(size=3), rotations.exp(rng.normal(size=3))] for _ in range(2))
        c = rotations.compose(a, b)
        turn_a, turn_b = Rotation.from_quat(a[3:]), Rotation.from_quat(b[3:])
        assert np.allclose(c[:3], a[:3] + turn_a.apply(b[:3]))
        assert np.allclose(Rotation.from_quat(c[3:]).as_matrix(), (turn_a * turn_b).as_matrix())
        assert np.allclose(rotations.compose(rotations.invert(a), c), b)


def test_the_rate_of_a_pose_point_becomes_the_true_twist():
    rng, space = np.random.default_rng(0), PoseSpace(lever=0.1)
    for _ in range(20):
        pose = np.r_[rng.normal(size=3), rotations.exp(3 * rng.normal(size=3))]
        twist = rng.normal(size=6)
        moved = np.array(space.advance(pose, twist, 1e-7))
        turned = Rotation.from_quat(moved[3:]) * Rotation.from_quat(pose[3:]).inv()
        assert np.allclose(turned.as_rotvec() / 1e-7, twist[3:], atol=1e-5)
        point = space.points(pose)
        rate = (space.embed(moved * [1, 1, 1, -1, -1, -1, -1], point) - point) / 1e-7
        assert np.allclose(space.velocity(point, rate), twist, atol=1e-5)


def textbook(a, b, combine):
    table = np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        before = min(table[i, j], table[i, j + 1], table[i + 1, j])
        table[i + 1, j + 1] = combine(np.linalg.norm(a[i] - b[j]), before)
    return table[-1, -1]


@pytest.mark.parametrize(("n", "m"), [(1, 5), (7, 7), (12, 5), (4, 13)])
def test_distances_equal_the_textbook_recurrences(n, m):
    rng = np.random.default_rng(n)
    pairs = [(rng.normal(size=(n, 3)), rng.normal(size=(m, 3))) for _ in range(4)]
    assert np.allclose(dtw_distances(pairs), [textbook(*pair, np.add) for pair in pairs])
    assert np.allclose(frechet_distances(pairs), [textbook(*pair, max) for pair in pairs])


def test_dtw_finds_a_known_warp():
    t = np.linspace(0, 1, 200)[:, None]
    assert np.allclose(dtw_matches([(t**2, t)])[0] / 199, t[:, 0] ** 2, atol=0.01)
