"""Events and warps plug into the phase and the control law, and the paper is a composition."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from support.shapes import DATA, drive, line, needs_data

import pnpf_ros
from pnpf_ros.benchmarks import datasets
from pnpf_ros.benchmarks.metrics import position_errors
from pnpf_ros.policy.flow import Flow
from pnpf_ros.policy.method import OURS
from pnpf_ros.policy.phase import DONE
from pnpf_ros.policy.track import Track
from pnpf_ros.skill.events import Event


def test_a_new_kind_of_event_holds_the_phase_until_its_own_condition_is_met():
    closed = []

    @dataclass(frozen=True)
    class Grasp(Event):
        def over(self, arrival):
            return arrival.there and bool(closed)

    model = replace(line())
    model.events.append(Grasp(0.5))
    policy = pnpf_ros.Policy(model)
    states, steps = drive(policy, (0, 0), 400)
    assert np.allclose(states[-1], (0.5, 0), atol=0.001) and not steps[-1].done
    closed.append(True)
    assert drive(policy, states[-1], 400)[1][-1].done


def test_the_phase_catches_up_with_an_arm_that_stands_at_the_event_ahead():
    flow, point = Flow(Track(line(), 1.0), OURS, 1.0), np.array([1.0001, 0.0])
    flow.reset(point, flow.track.length - 0.002)  # as a detour may leave it
    for _ in range(50):
        flow.observe(point, 0.02)
    assert flow.phase.progress == flow.track.length


def test_a_new_warp_that_grows_along_the_path_moves_the_goal():
    class Lift:
        step = np.array([0.0, 0.2])

        def point_in(self, point, place):
            return point - place[1] * self.step

        def point_out(self, point, place):
            return point + place[1] * self.step

        def rate_out(self, rate, place, pace):
            return rate + pace * self.step

    flow, points = Flow(Track(line(), 1.0), OURS, 1.0), [np.zeros(2)]
    flow.warps = [Lift()]
    flow.reset(points[0])
    while flow.phase.mode is not DONE and len(points) < 400:
        flow.observe(points[-1], 0.02)
        points.append(points[-1] + 0.02 * flow.steer(0.02))
    x, y = np.array(points).T
    assert np.allclose(y, 0.2 * x, atol=0.001) and x[-1] == pytest.approx(1, abs=0.001)


@needs_data
@pytest.mark.parametrize("name", ["matfolding", "scoop", "pouring"])
def test_the_papers_own_composition_finishes_real_pose_tasks_near_the_demonstrations(name):
    pytest.importorskip("torch")
    task = next(task for task in datasets.robotasks(DATA) if task.name == name)
    model, tests = datasets.trained(task, paper_only=True), task.arrays[task.shown :]
    paths = [pnpf_ros.rollout(model, test[0]) for test in tests]
    assert not len(model.events) and all(path.done for path in paths)
    errors = position_errors([path.states[:, :3] for path in paths], [t[:, :3] for t in tests])
    assert errors[:, 0].mean() < 0.03
