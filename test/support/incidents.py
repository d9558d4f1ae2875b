"""Bags of four knotting runs, and what the controller must do with the inputs in each."""

from typing import NamedTuple

import numpy as np

from pnpf_ros import load
from pnpf_ros.arm.settings import LimitSettings
from pnpf_ros.core.assets import asset
from pnpf_ros.core.rotations import compose, invert
from pnpf_ros.recordings.bag_writer import BagWriter
from pnpf_ros.ros import topics
from pnpf_ros.runtime.guard import encode
from pnpf_ros.runtime.journal import Journal
from pnpf_ros.runtime.settings import RunSettings
from pnpf_ros.sim.loop import ClosedLoop
from support.recorded import EPOCH, Messages

INCIDENTS = ("calm", "push", "occlusion", "dropout")
MODEL = str(asset("models", "knotting.npz"))
LINK = topics.link("sim")
SPEED, PERIOD = 1.8, 0.02
AT, PUSH = 150, 0.08  # the tick of the incident; metres upward
LASTS = {"occlusion": 100, "dropout": 15}  # ticks
# Freezes the phase update. It is source text, so that a node's process can run it too.
SABOTAGE = "from pnpf_ros.policy.phase import Phase; Phase._follow = Phase.search = lambda *_: None"


class Tick(NamedTuple):
    phase: float
    speeds: tuple
    state: str
    reason: str


class Incident(NamedTuple):
    """`tool` (N, 3) is the true position in the task frame, and `jacobians` (N, 3, 6) its."""

    name: str
    bag: object
    tool: np.ndarray
    jacobians: np.ndarray


def record(name, folder):
    """Run the incident on the simulated arm, and write the bag that `bag:=` would."""
    make, writer, settings = Messages(), BagWriter(folder), RunSettings(speed=SPEED)
    loop, tool, jacobians, ending = ClosedLoop(load(MODEL), settings=settings), [], [], 10

    def write(topic, message):
        data = make.store.serialize_cdr(message, message.__msgtype__)
        writer.write(topic, message.__msgtype__, EPOCH + round(loop.now * 1e9), data)

    def note(line):
        write(topics.JOURNAL, make.new("std_msgs/String", line))
        writer.attach(line)

    kinematics = loop.arm.kinematics
    loop.run = Journal(note).new_run(MODEL, load(MODEL), kinematics, settings, LimitSettings())
    write(LINK.program_running, make.new("std_msgs/Bool", True))
    write(LINK.safety_mode, make.new("std_msgs/UInt8", 1))
    write(LINK.problem, make.new("std_msgs/String", ""))
    write(topics.SIM_OBSTACLES, make.new("visualization_msgs/MarkerArray", []))
    while ending and len(tool) < (AT + 60 if name == "dropout" else 1000):
        during = AT <= len(tool) < AT + LASTS.get(name, 1)
        if during and name == "push":
            loop.arm.push((0, 0, PUSH, 0, 0, 0))
        seen = loop.observe()
        if during and name == "dropout":
            seen = seen._replace(joints=None)
        else:
            write(
                *make.joints(loop.now, kinematics.joint_names, seen.joints, LINK.joint_states)[::2]
            )
        if not (during and name == "occlusion"):
            frame_time = loop.now
            write(*make.pose(loop.now, loop.frame, topics.TASK_FRAME)[::2])
        write(LINK.heartbeat, make.new("std_msgs/String", encode(seen.heartbeat)))
        pose, jacobian = kinematics.pose_and_jacobian(loop.arm.joints.tolist())
        tool.append(compose(invert(loop.frame), pose)[:3])
        jacobians.append(jacobian[:3])
        ending -= loop.tick(**seen._replace(frame_time=frame_time)._asdict()).status.state == "done"
    writer.close()
    return Incident(name, folder, np.array(tool), np.array(jacobians))


def check(incident, ticks):
    """Assert the behaviour, given what the controller did in each tick of the bag."""
    model, name = load(MODEL), incident.name
    phases, speeds = np.array([t.phase for t in ticks]), np.array([t.speeds for t in ticks])
    assert len(ticks) == len(incident.tool)
    expected = [np.interp(-phases, -model.phases, column) for column in model.path.T[:3]]
    off = np.linalg.norm(np.transpose(expected) - incident.tool, axis=1)
    assert off.max() < 0.04 + PUSH * (name == "push"), "the phase does not follow the arm"
    assert abs(np.diff(phases)).max() < 0.03, "the phase jumps"
    if name == "dropout":
        assert speeds[AT - 1].any() and not speeds[AT + 6 :].any()  # also once the states are back
        assert ticks[-1].state == "stopped" and "joint state" in ticks[-1].reason
        assert abs(phases[-1] - phases[AT]) < 0.03
        return
    assert {tick.state for tick in ticks[10:-15]} == {"running"}
    assert (ticks[-1].state, phases[-1]) == ("done", 0.0)
    assert not speeds[-1].any()
    stale = ["stale" in tick.reason for tick in ticks]
    assert sum(stale) == 0 if name != "occlusion" else abs(sum(stale) - 50) <= 3
    if name == "push":
        highest = AT + incident.tool[AT : AT + 50, 2].argmax()
        upward = np.einsum("tj,tj->t", incident.jacobians[:, 2], speeds)
        assert upward[highest : highest + 10].min() < -0.1  # it heads back down to the path
