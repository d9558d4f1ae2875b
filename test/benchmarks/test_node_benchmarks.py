"""The benchmarks of the running nodes work, and their verdicts can be negative."""

import numpy as np
import pytest
from support.arm_checks import finish
from support.shapes import shipped

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from pnpf_ros.benchmarks import faults, node, robot
from pnpf_ros.cli.main import main
from pnpf_ros.sim.loop import ClosedLoop


def test_faults_prints_a_row_for_each_fault(capsys):
    assert main(["benchmark", "faults", "--faults", "2", "--robots", "sim"]) == 0
    assert "| sim | controller frozen | 1 |" in capsys.readouterr().out


def test_a_late_zero_or_a_late_stop_counts_as_missed():
    assert faults.Tally(zero=[0.1, 0.16, 0.1], still=[0.3, 0.3, 0.36]).missed == 2


def test_a_robot_experiment_fails_on_a_short_cut_a_cube_or_an_early_end():
    loop = ClosedLoop(shipped("knotting"))
    finish(loop)
    joints = np.array(loop.joints)

    def verdict(rows, **trial):
        trial = robot.Trial("knotting", **trial)
        return robot.judge(trial, shipped("knotting"), rows, [(0, loop.frame)])[1]

    assert verdict(joints) == ""
    assert "stretch was missed" in verdict(np.delete(joints, slice(200, 420), axis=0))
    assert "cube" in verdict(joints, cubes=1)
    assert "from the goal" in verdict(joints[:-55])


def test_the_whole_tick_is_timed_through_a_finished_run():
    assert len(node.tick_times(obstacles=0)) * 0.002 == pytest.approx(13.5, abs=2.0)
