"""Motions of many kinds are learned and reproduced, all on the default settings."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.shapes import (
    DATA,
    SQUARE,
    T,
    apart,
    columns,
    learn,
    needs_data,
    polyline,
    poses,
    varied,
)

import pnpf_ros
from pnpf_ros.benchmarks import datasets
from pnpf_ros.benchmarks.disturbances import passes_in_order
from pnpf_ros.benchmarks.metrics import position_errors
from pnpf_ros.core.arrays import arc_lengths

TAU = 2 * np.pi
SHARP = {
    "square that ends where it starts": (SQUARE, 1),
    "out and back": ([(0, 0), (1, 0), (0, 0)], 1),
    "in and out again": ([(0, 0), (1, 0), (1, -0.4), (1, 0), (2, 0)], 4),
    "zigzag": ([(0, 0), (0.1, 1), (0.2, 0), (0.3, 1), (0.4, 0)], 3),
}


@pytest.mark.parametrize("name", SHARP)
def test_corners_cusps_and_retraced_stretches_are_followed(name):
    corners, count = SHARP[name]
    curve = np.column_stack([polyline(corners), np.full(400, 0.3)])  # with one constant axis
    path = pnpf_ros.rollout(learn(varied(curve, count, spread=0.0)), curve[0])
    assert path.done
    assert passes_in_order(path.states, curve, 0.04)
    assert apart(path.states, curve) < 0.012
    assert arc_lengths(path.states)[-1] == pytest.approx(arc_lengths(curve)[-1], rel=0.02)


@pytest.mark.parametrize(("size", "count"), [(0.05, 1), (1.0, 50), (1e4, 3)])
def test_the_defaults_serve_any_size_and_number_of_demonstrations(size, count):
    curve = size * columns(T, 0.4 * np.sin(TAU * T))
    demos = varied(curve, count, spread=0.005 * size, noise=0.002 * size)
    path = pnpf_ros.rollout(learn(demos), demos[0][0])
    assert path.done
    assert apart(path.states, curve) < 0.03 * size


def test_the_speed_profile_and_a_pause_are_reproduced():
    legs = [([(0, 0), (0.5, 0)], 100), ([(0.5, 0), (0.5, 0)], 150), ([(0.5, 0), (0.9, 0)], 100)]
    curve = np.vstack([np.linspace(*ends, n) for ends, n in [*legs, ([(0.9, 0), (1, 0)], 300)]])
    demos = [curve + np.random.default_rng(seed).normal(0, 3e-4, curve.shape) for seed in range(3)]
    path = pnpf_ros.rollout(learn(demos), (0, 0))
    for place in (0.25, 0.48, 0.52, 0.85, 0.95):
        shown = 0.01 * np.argmax(curve[:, 0] > place)
        assert path.times[np.argmax(path.states[:, 0] > place)] == pytest.approx(shown, abs=0.25)
    assert np.count_nonzero(np.abs(np.diff(path.states[:, 0])) < 1e-4) * 0.02 > 1.2


def test_idle_ends_and_a_single_hesitation_are_not_learned():
    curve = polyline([(0, 0), (1, 1)], 300)
    hesitant = np.insert(curve, [150] * 200, curve[150], axis=0)
    model = learn([np.pad(curve, [(400, 600), (0, 0)], mode="edge"), curve, hesitant])
    assert model.duration == pytest.approx(3.0, abs=0.15)


def test_a_pure_rotation_of_two_turns_is_not_skipped_or_unwound():
    thirds = [np.clip(3 * T - n, 0, 1) for n in range(3)]
    demo = poses(columns(0.3 * thirds[0], 0.3 * thirds[2], 0.3), columns(0, 0, 2 * TAU * thirds[1]))
    path = pnpf_ros.rollout(learn([demo], "pose"), demo[0])
    turns = Rotation.from_quat(path.states[:, 3:])
    steps = (turns[1:] * turns[:-1].inv()).as_rotvec()
    assert path.done
    assert np.allclose(steps.sum(axis=0), (0, 0, 2 * TAU), atol=0.01)
    turning = np.abs(steps[:, 2]) > 0.01
    assert np.allclose(path.states[:-1][turning, :2], (0.3, 0), atol=0.01)


def test_quaternion_signs_in_the_recordings_change_nothing():
    rng = np.random.default_rng(0)
    demos = [
        poses(p, columns(0.2 * p[:, 0], 0, 3 * p[:, 0])) for p in varied(columns(T, T**2, 0.3), 3)
    ]
    flipped = [np.hstack([d[:, :3], d[:, 3:] * rng.choice([-1, 1], (len(d), 1))]) for d in demos]
    a, b = (pnpf_ros.rollout(learn(d, "pose"), demos[0][0]) for d in (demos, flipped))
    assert apart(a.states, b.states) < 0.002


def test_thirty_loops_in_fourteen_joints():
    t = np.linspace(0, 1, 6000)
    curve = np.outer(t, np.linspace(0.1, 0.5, 14))
    curve[:, :2] += 0.3 * columns(np.sin(30 * TAU * t), np.cos(30 * TAU * t))
    path = pnpf_ros.rollout(learn(varied(curve, 2, spread=0.002), "joint"), curve[0])
    assert path.done
    assert passes_in_order(path.states, curve, 0.04)


def test_where_a_motion_starts_says_where_it_goes():
    lanes = [columns(T, y * np.minimum(1, 3 * (1 - T))) for y in (-0.06, -0.02, 0.02, 0.06)]
    model = learn(lanes)
    # From far away it comes to the region's edge, and no further out.
    for start, middle in ((0.05, 0.04), (-0.05, -0.04), (2.0, 0.05)):
        path = pnpf_ros.rollout(model, (0, start))
        assert path.states[np.argmax(path.states[:, 0] > 0.5), 1] == pytest.approx(
            middle, abs=0.015
        )
        assert np.allclose(path.states[-1], (1, 0), atol=0.001)


@needs_data
def test_capricorn_is_followed_into_its_cusp():
    pytest.importorskip("torch")
    task = next(task for task in datasets.lair(DATA) if task.name == "capricorn")
    model, tests = datasets.trained(task), task.arrays[task.shown :]
    paths = [pnpf_ros.rollout(model, test[0]) for test in tests]
    assert all(path.done for path in paths)
    assert position_errors([path.states for path in paths], tests)[:, 1].mean() < 13


@needs_data
def test_hammer_is_learned_and_each_start_stays_near_its_own_demonstration():
    task = datasets.hammer(DATA)
    model = learn(task.arrays, task.space, task.dt)
    for demo in task.arrays:
        path = pnpf_ros.rollout(model, demo[0])
        assert path.done
        assert apart(path.states[:, :3], demo[:, :3]) < 0.13
