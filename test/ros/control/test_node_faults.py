"""Real processes are killed, frozen and interrupted while the arm moves."""

import os
import signal
import sys
import time

import psutil
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool

from pnpf_ros.core.assets import asset
from pnpf_ros.ros import topics

SIM = topics.link("sim")
WIPING = str(asset("models", "wiping.npz"))


class Tape:
    """The commands that reach the arm and its speeds, timed where they were sent."""

    def __init__(self, ros):
        self.ros = ros
        self._commands = ros.record(Float64MultiArray, SIM.commands)
        self._states = ros.record(JointState, SIM.joint_states)

    def until_moving(self):
        since = time.time()
        self.ros.until(
            lambda: (
                self._last(self._states, "velocity", 0.1) > since
                and self._last(self._commands, "data", 0.1) > since
            ),
            "the arm to move",
        )
        return time.time()

    def assert_stopped(self, fault_time, watch=0.6):
        """Zero is commanded within 0.15 s, the arm is still within 0.35 s, and both stay so."""
        self.ros.spin(max(0.1, fault_time + watch - time.time()))
        moved = self._last(self._commands, "data", 0.0)
        when, zero = next((t, m) for t, m in self._commands() if t > moved)
        assert list(zero.data) == [0.0] * 6 and when - fault_time < 0.15
        assert self._last(self._states, "velocity", 0.005) - fault_time < 0.35
        assert self._states()[-1][0] - fault_time > 0.3

    def _last(self, read, field, above):
        return max((t for t, m in read() if max(map(abs, getattr(m, field))) > above), default=0)


@pytest.fixture
def tape(ros):
    return Tape(ros)


@pytest.mark.parametrize("name", ["controller", "guard"])
def test_a_frozen_node_stops_the_arm_and_thawing_does_not_restart_it(ros, tape, name):
    node = ros.launch("wiping", cycles=0)[name]
    began = tape.until_moving()
    node.send_signal(signal.SIGSTOP)
    tape.assert_stopped(began)
    node.send_signal(signal.SIGCONT)
    assert ros.until_state("stopped")["level"] == "2"
    tape.assert_stopped(began, watch=time.time() - began + 0.5)
    assert ros.call(topics.START).success
    tape.until_moving()


@pytest.mark.parametrize("name", ["controller", "guard"])
def test_a_killed_node_stops_the_arm_and_its_successor_waits_for_start(ros, tape, name):
    node = ros.launch("wiping", cycles=0)[name]
    began = tape.until_moving()
    node.kill()
    tape.assert_stopped(began)
    anywhere = {"max_start_distance": 2.0, "max_start_angle": 3.0, "autostart": False}
    ros.start_node(name, **{"model": WIPING, **anywhere} if name == "controller" else {})
    ros.status = {}
    ros.until(lambda: ros.status.get("missing") == "", "the new node")
    tape.assert_stopped(began, watch=time.time() - began + 0.3)
    assert ros.call(topics.START).success
    tape.until_moving()


@pytest.mark.parametrize(
    ("name", "number"),
    [("controller", signal.SIGINT), ("controller", signal.SIGTERM), ("guard", signal.SIGINT)],
)
def test_a_signalled_node_sends_zeros_last_and_ends_cleanly(ros, tape, name, number):
    node = ros.launch("wiping", cycles=0)[name]
    began = tape.until_moving()
    node.send_signal(number)
    node.send_signal(number)
    tape.assert_stopped(began)
    assert node.wait(2.0) == 0 and "Traceback" not in ros.log


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGTSTP), (os.kill, signal.SIGKILL)],
    ids=["ctrl-c", "ctrl-z", "launcher killed"],
)
def test_ending_a_launch_stops_the_arm_and_leaves_no_process(ros, tape, send, number):
    launch = ros.spawn(sys.executable, "-m", "pnpf_ros", "launch", "wiping", start_new_session=True)
    tape.until_moving()
    nodes, began = psutil.Process(launch.pid).children(), time.time()
    send(launch.pid, number)
    tape.assert_stopped(began)
    assert len(nodes) == 3 and launch.wait(10) != 0
    ros.until(lambda: not any(map(alive, nodes)), "the nodes to end")
    assert "Traceback" not in ros.log


def test_nodes_share_no_memory_and_stay_on_loopback(ros):
    nodes = ros.launch("wiping")
    ros.until_state("running")
    for node in map(psutil.Process, (child.pid for child in nodes.values())):
        assert not [m.path for m in node.memory_maps() if m.path.startswith("/dev/shm/fast")]
        sockets = [c for c in psutil.net_connections("udp") if c.pid == node.pid]
        assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_joint_states_that_cease_stop_the_run(ros, tape):
    simulator = ros.launch("wiping", cycles=0)["simulator"]
    tape.until_moving()
    simulator.send_signal(signal.SIGSTOP)
    assert SIM.joint_states in ros.until_state("stopped", "no fresh joint state")["reason"]


def test_a_protective_stop_latches_and_a_controller_started_during_it_sees_it(ros, tape):
    controller = ros.launch("wiping", cycles=0)["controller"]
    tape.until_moving()
    ros.call(topics.SIM_PROTECTIVE_STOP, SetBool, data=True)
    began = time.time()
    ros.until_state("stopped", "protective stop")
    controller.terminate()
    controller.wait()
    ros.start_node("controller", model=WIPING)
    ros.until_state("waiting", "protective stop")
    assert "protective stop" in ros.call(topics.START).message
    ros.call(topics.SIM_PROTECTIVE_STOP, SetBool, data=False)
    ros.until_state("waiting", "call start")
    tape.assert_stopped(began, watch=time.time() - began + 0.3)


def test_a_second_publisher_of_commands_stops_the_run(ros, tape):
    ros.launch("wiping", cycles=0)
    tape.until_moving()
    rival = ros.node.create_publisher(Float64MultiArray, SIM.commands, 1)
    assert ros.node.get_name() in ros.until_state("stopped", "second publisher")["reason"]
    assert not ros.call(topics.START).success
    ros.node.destroy_publisher(rival)
    ros.until(lambda: not ros.status["missing"])
    assert ros.status["state"] == "stopped" and ros.call(topics.START).success


def test_a_second_guard_stops_the_run_and_is_named(ros):
    ros.launch("wiping", cycles=0)
    ros.until_state("running")
    ros.start_node("guard")
    ros.until(lambda: "second guard runs" in ros.status["missing"])
    assert ros.status["state"] == "stopped" and not ros.call(topics.START).success


def test_two_launches_that_see_each_other_both_stop_and_refuse_to_start(ros, tape):
    ros.launch("wiping", cycles=0)
    tape.until_moving()
    ros.launch("knotting")
    # Discovery is not mutual at once, so the second may have begun before it sees the first.
    for task in ("wiping", "knotting"):
        ros.until(
            lambda task=task: (
                ros.status.get("model", "").endswith(f"{task}.npz")
                and "another controller" in ros.status["missing"]
                and ros.status["state"] in ("waiting", "stopped")
            ),
            f"{task} to notice the other",
        )
    began = time.time()
    assert not ros.call(topics.START).success
    tape.assert_stopped(began)


def test_a_demo_beside_a_real_arm_never_commands_it(ros):
    real = ros.record(Float64MultiArray, topics.link("ur_driver").commands)
    ros.start_node("guard", robot="ur_driver")
    ros.launch("wiping", speed=4)
    ros.until(lambda: real() and float(ros.status.get("phase", 2)) < 1.8, "both to run")
    assert not any(any(message.data) for _, message in real())
