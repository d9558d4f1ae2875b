"""The benchmarks' judges can fail, and the benchmarks run."""

import dataclasses

import numpy as np
import pytest
from support.shapes import SQUARE, T, columns, line, polyline, shipped

from pnpf_ros.benchmarks import disturbances, stability
from pnpf_ros.benchmarks.layouts import Layout, least_clearance
from pnpf_ros.benchmarks.metrics import orientation_errors, position_errors
from pnpf_ros.cli.main import main
from pnpf_ros.policy.rollout import Rollout


def test_errors_are_in_the_given_unit_and_angles_are_full_angles():
    errors = position_errors([columns(T, 0.0)], [columns(T, 3.0)[::2]])
    assert np.allclose(errors, 3, atol=0.01)
    turned = np.tile([0, 0, -np.sin(0.1), -np.cos(0.1)], (50, 1))
    assert np.allclose(orientation_errors([np.tile([0, 0, 0, 1.0], (80, 1))], [turned]), 0.2)


def test_a_cut_corner_and_the_wrong_order_are_skips():
    square = polyline(SQUARE)
    assert disturbances.passes_in_order(square + 0.01, square, 0.05)
    assert not disturbances.passes_in_order(np.delete(square, range(80, 120), 0), square, 0.05)
    assert not disturbances.passes_in_order(square[::-1], square, 0.05)


def test_after_a_hold_the_dmp_lunges_and_the_policy_does_not():
    pytest.importorskip("movement_primitives", reason="the extra bench is not installed")
    model, lunged = line(), []
    for fresh in (lambda: disturbances.policy_stepper(model), disturbances.dmp_steppers(model)):
        calm = disturbances.run_trial(fresh(), model)[0]
        held = disturbances.run_trial(fresh(), model, tick=50, hold=50)[0]
        lunged.append(np.diff(held[:, 0]).max() > 2 * np.diff(calm[:, 0]).max())
    assert lunged == [False, True]


def test_an_obstacle_between_two_ticks_counts_as_entered():
    path = Rollout(np.arange(2.0), np.array([[0.0, 0], [1, 0]]), np.zeros(2), True, False)
    assert least_clearance(path, Layout(np.array([[0.5, 0]]), 0.1, np.zeros((1, 2)))) < 0


def test_the_sweep_passes_a_sound_model_and_fails_one_that_runs_backwards():
    model, rng = shipped("pouring"), np.random.default_rng(0)
    assert stability.sweep(line(), 4.0, 3, rng, True, True) == 0
    backwards = dataclasses.replace(model, slope=-model.slope)
    assert stability.sweep(backwards, 0.25, 1, rng, False, False) > 50


def test_accuracy_prints_its_table_and_draws_its_picture(tmp_path, capsys):
    pytest.importorskip("torch")
    words = ["benchmark", "accuracy", "--sets", "char", "--seeds", "1", "--plots", str(tmp_path)]
    assert main(words) == 0
    assert capsys.readouterr().out.endswith("| 9 of 9 |\n")
    assert (tmp_path / "char.png").exists()


def test_a_missing_data_set_is_named(tmp_path, capsys):
    assert main(["benchmark", "accuracy", "--sets", "LAIR", "--data", str(tmp_path)]) == 1
    assert "has no folder LAIR" in capsys.readouterr().err
