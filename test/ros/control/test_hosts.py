"""A cell spread over three hosts, each a network namespace that the test makes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

pytest.importorskip("tf2_msgs", reason="run scripts/build-messages, or source ROS")

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from support import ROOT
from support.back_ends import KNOTTING, SIM, Truth
from support.harness import Lab

from pnpf_ros.ros import topics
from pnpf_ros.ros.client import status_of
from pnpf_ros.ros.launch import graph
from pnpf_ros.ros.shell import CHANGES

ADDRESSES = ["10.99.0.1", "10.99.0.2", "10.99.0.3"]
LAYOUT = [
    {"simulator": {"model": KNOTTING, "cubes": 1}, "guard": {}, "camera": {}},
    {"controller": {"model": KNOTTING, "tags": True, "autostart": False, "speed": 1.5}},
    {"tags": {}, "trainer": {"wait": True}},
]


def ip(words):
    subprocess.run(["ip", *words.split()], check=True, capture_output=True)


@pytest.fixture
def hosts():
    """Three namespaces, joined by a switch in a fourth and to nothing else."""
    if os.environ.get("ROS_DISTRO") == "humble":
        pytest.skip("Humble has no ROS_STATIC_PEERS")
    if not shutil.which("ip"):
        pytest.skip("iproute2 is not installed")
    switch, *names = (f"pnpf-{os.getpid()}-{number}" for number in range(4))
    try:
        ip(f"netns add {switch}")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"making a network namespace needs root: {error.stderr.decode().strip()}")
    try:
        ip(f"-n {switch} link add name switch up type bridge")
        for number, (name, address) in enumerate(zip(names, ADDRESSES, strict=True)):
            ip(f"netns add {name}")
            ip(f"-n {switch} link add port{number} type veth peer name eth0 netns {name}")
            ip(f"-n {switch} link set port{number} master switch up")
            ip(f"-n {name} address add {address}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
            ip(f"-n {name} link set lo up")
            ip(f"-n {name} route add default dev eth0")  # for multicast
        yield switch, *names
    finally:
        for name in (switch, *names):
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_the_task_completes_and_a_cut_link_stops_the_arm(hosts, tmp_path):
    on_first_host(watch, hosts, tmp_path, ROS_STATIC_PEERS=";".join(ADDRESSES))


def test_a_start_that_arrives_after_a_later_stop_is_refused(hosts, tmp_path):
    on_first_host(delay_a_start, hosts, tmp_path)


def test_a_simulated_launch_stays_off_the_network_but_not_out_of_reach(hosts, tmp_path):
    on_first_host(launch_twice, hosts, tmp_path, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")


def on_first_host(check, hosts, tmp_path, **env):
    # A process stays in one namespace, so the watcher is this file, run on the arm's host.
    command = ["ip", "netns", "exec", hosts[1], sys.executable, __file__]
    command += [check.__name__, tmp_path, *hosts]
    env |= {"ROS_DOMAIN_ID": "0", "ROS_LOG_DIR": tmp_path}
    env["ROS_LOCALHOST_ONLY"] = ""  # an earlier test's simulated launch may have set it
    env["PYTHONPATH"] = os.pathsep.join([str(ROOT / "test"), *sys.path])
    result = subprocess.run(
        command,
        env={**os.environ, **graph.ONE_THREAD, **env},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr


def watch(ros, switch, *names):
    for name, nodes in zip(names, LAYOUT, strict=True):
        for node, parameters in nodes.items():
            ros.spawn("ip", "netns", "exec", name, *graph.node(node, parameters).command())
    truth = Truth(ros)
    commands = ros.listen(Float64MultiArray, SIM.commands)
    trainer = ros.listen(DiagnosticStatus, topics.TRAIN_STATUS, CHANGES)
    ros.until(lambda: trainer, "the trainer")

    truth.run_until(lambda: truth.phase < 0.9 and truth.speed > 0.05)
    ip(f"-n {switch} link set port1 nomaster")  # silently: the controller's carrier stays up
    truth.assert_stays_still()
    assert not any(commands[-1][1].data)

    ip(f"-n {switch} link set port1 master switch")
    ros.until_state("stopped")
    truth.assert_stays_still()
    truth.start()
    truth.finish()


def delay_a_start(ros, *_):
    ros.launch("knotting", autostart=False)
    ros.until_ready()
    start = ros.node.create_client(Trigger, topics.START)
    ros.until(start.service_is_ready)
    ros.call(topics.STOP)
    ros.spin(0.5)
    ip("link set lo down")  # the request is lost, and the middleware sends it again later
    reply = start.call_async(Trigger.Request())
    ip("link set lo up")
    assert ros.call(topics.STOP).success
    ros.until(reply.done, "the late start")
    assert "a stop came after" in reply.result().message
    assert ros.fresh_status()["state"] == "waiting"


def launch_twice(ros, _, here, there, __):
    """As under a sourced ROS: a demo here, and on the next host a launch that is on the network."""
    pnpf, heard = (sys.executable, "-m", "pnpf_ros"), ros.listen(DiagnosticStatus, topics.STATUS)
    wiping = (*pnpf, "launch", "wiping", "cycles:=0")
    ros.spawn("ip", "netns", "exec", there, "env", "PNPF_SIM_ON_NETWORK=1", *wiping)
    demo = ros.spawn("env", f"ROS_STATIC_PEERS={ADDRESSES[1]}", *pnpf, "launch", "knotting")

    def until(**states):
        def reached():
            seen = {Path(s["model"]).stem: s for s in (status_of(m) for _, m in heard)}
            return {task: status["state"] for task, status in seen.items()} == states

        ros.spin(0.3)
        ros.until(reached, str(states), 15.0)

    until(knotting="running", wiping="running")  # each would stop if it saw the other
    nodes = [node.pid for node in psutil.Process(demo.pid).children()]
    assert {c.laddr.ip for c in psutil.net_connections("udp") if c.pid in nodes} == {"127.0.0.1"}
    assert ros.pnpf("stop").returncode == 0
    until(knotting="stopped", wiping="stopped")
    assert ros.pnpf("start").returncode == 0
    until(knotting="running", wiping="stopped")


if __name__ == "__main__":
    with Lab(0, Path(sys.argv[2], "nodes.log")) as lab:
        globals()[sys.argv[1]](lab, *sys.argv[3:])
