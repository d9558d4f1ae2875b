"""A run in simulated time, and what must hold for every one."""

import numpy as np

from pnpf_ros.arm.settings import ArmSettings, LimitSettings
from pnpf_ros.core.rotations import compose, invert
from pnpf_ros.runtime.settings import RunSettings
from pnpf_ros.sim.loop import ClosedLoop
from support.shapes import shipped

HARDWARE = ArmSettings(robot="rtde")


def on_hardware(
    model="knotting", limits=None, offset=(0, 0, 0), arm=HARDWARE, lag=0.03, **settings
):
    """A loop whose run takes the arm for a real one, and has all its inputs."""
    model = shipped(model) if isinstance(model, str) else model
    loop = ClosedLoop(model, arm, RunSettings(**settings), limits, offset, lag=lag)
    wait(loop, 0.1)
    return loop


def under_way(model="knotting", seconds=2.0, **options):
    loop = on_hardware(model, **options)
    assert loop.run.start().success
    assert wait(loop, seconds).status.state == "running"
    return loop


def wait(loop, seconds, **changes):
    return loop.until(lambda _: False, seconds, **changes)


def finish(loop, seconds=60):
    status = loop.until(lambda out: out.status.state in ("done", "stopped"), seconds).status
    assert status.state == "done", status
    wait(loop, 0.4)
    assert loop.run.progress()["goal_offset"][0] < 0.002


def commands(loop):
    return np.array([output.request.speeds for output in loop.outputs])


def positions(loop, in_task_frame=False):
    poses = [loop.arm.kinematics.pose(joints) for joints in loop.joints]
    if in_task_frame:
        poses = [compose(invert(loop.frame), pose) for pose in poses]
    return np.array(poses)[:, :3]


def assert_within_limits(loop, limits=None):
    limits, speeds = limits or LimitSettings(), commands(loop)
    twists = np.array([output.twist for output in loop.outputs])
    assert abs(speeds).max() <= limits.max_joint_speed
    assert abs(np.diff(speeds, axis=0)).max() / loop.period <= limits.max_joint_acceleration + 1e-6
    assert np.linalg.norm(twists[:, :3], axis=1).max() <= limits.max_tool_speed * 1.002
    assert np.linalg.norm(twists[:, 3:], axis=1).max() <= limits.max_tool_turn * 1.002


def assert_latched(loop, reason):
    """The run has stopped for this reason, and stays so with sound inputs until it is started."""
    status = loop.outputs[-1].status
    assert (status.state, status.fault) == ("stopped", True) and reason in status.reason, status
    since = len(loop.outputs) - 1
    assert wait(loop, 1.5).status == status
    assert not commands(loop)[since:].any()
    assert loop.run.start() == (True, "resumed")
    assert wait(loop, 0.3).status.state == "running" and commands(loop)[-1].any()
