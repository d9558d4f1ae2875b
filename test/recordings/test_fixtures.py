"""Files that this version wrote, which every later one must open. Never make them anew.

They come from the tutorial's synthetic hop: one of its three recordings, and the bag of a run on
the simulator, which holds the model.
"""

import shutil

import numpy as np
import pytest
from support import ROOT
from support.recorded import python_example

from pnpf_ros import load, read_demonstrations, rollout
from pnpf_ros.arm.kinematics import Kinematics
from pnpf_ros.arm.ur import JOINTS
from pnpf_ros.recordings.replay import replay

V1 = ROOT / "test" / "fixtures" / "v1"
START, GOAL = (0.0, 0.0, 0.2), (0.0, 0.25, 0.2)  # m in the task frame


def test_the_recording_opens_as_poses_and_as_joints():
    (poses,) = read_demonstrations(V1 / "demo_001.csv")
    assert (poses.space, poses.frame) == ("pose", "task")
    assert poses.times[-1] == pytest.approx(3.1, abs=0.1)
    np.testing.assert_allclose(poses.states[[0, -1], :3], [START, GOAL], atol=0.001)
    (joints,) = read_demonstrations(V1 / "demo_001.csv", space="joint")
    assert joints.joint_names == JOINTS
    first, last = (np.array(Kinematics().pose(q)[:3]) for q in joints.states[[0, -1]])
    np.testing.assert_allclose(last - first, np.subtract(GOAL, START), atol=0.001)


def test_the_model_opens_and_does_its_task():
    model = load(V1 / "run" / "model_0.npz")
    assert (model.space, model.frame, model.seed, model.periodic) == ("pose", "task", 0, False)
    path = rollout(model, model.start)
    assert path.done and path.times[-1] == pytest.approx(2.8, abs=0.4)
    np.testing.assert_allclose(path.states[[0, -1], :3], [START, GOAL], atol=0.001)
    assert path.states[:, 2].max() == pytest.approx(0.3, abs=0.015)


def test_the_bag_opens_and_replays_to_the_end_of_its_task():
    pytest.importorskip("rosbags")
    ticks = [call for call in replay(V1 / "run") if call.name == "step"]
    assert ticks[-1].result.status.state == "done"
    assert max(abs(tick.result.phase - tick.recorded["phase"]) for tick in ticks) < 0.05


def test_the_tutorials_python_example_trains_on_the_recording(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(V1, "hop", ignore=shutil.ignore_patterns("run", "*.npz"))
    exec(python_example("tutorial.md"), {})
    np.testing.assert_allclose(load("hop.npz").goal[:3], GOAL, atol=0.001)
