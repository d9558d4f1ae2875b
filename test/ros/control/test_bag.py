"""The bag node: bursts, and a disk that fills."""

import os
import resource

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from pnpf_ros.core.obstacles import Sphere
from pnpf_ros.recordings.bagfile import open_bag
from pnpf_ros.ros import topics
from pnpf_ros.ros.launch.launcher import end
from pnpf_ros.ros.perception.markers import markers_of

JOINTS = topics.link("sim").joint_states


def read(folder, topic):
    with open_bag([folder]) as bag:
        return [bag.decode(topic, data) for _, _, data in bag.raw([topic])]


def test_obstacles_are_recorded_once_and_in_order_with_those_latched_before(ros, tmp_path):
    latched = QoSProfile(depth=200, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    sender = ros.node.create_publisher(MarkerArray, topics.OBSTACLES, latched)
    for number in range(100):
        sender.publish(markers_of({("a", number): Sphere((0, 0, 2), 0.1)}, "base"))
    node = ros.start_node("bag", bag=str(tmp_path / "bag"))
    ros.until(lambda: "recording to" in ros.log and sender.get_subscription_count())
    ros.spin(0.5)
    end([node])
    assert [m.markers[0].id for m in read(tmp_path / "bag", topics.OBSTACLES)] == [*range(100)]


@pytest.mark.parametrize("room", [400_000, 4_000_000])
def test_a_bag_that_runs_out_of_room_says_so_and_can_be_read(ros, tmp_path, room):
    node = ros.start_node("bag", bag=str(tmp_path / "bag"))
    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (room, room))
    random = np.random.default_rng(0)
    sender = ros.node.create_publisher(JointState, JOINTS, 10)
    ros.node.create_timer(
        0.005, lambda: sender.publish(JointState(position=[*random.random(4000)]))
    )
    ros.until(node.poll, "the bag to end")
    assert node.returncode == 1 and "Traceback" not in ros.log
    assert f"cannot write the bag {tmp_path}/bag: File too large" in ros.log
    assert 32_000 * len(read(tmp_path / "bag", JOINTS)) > 0.25 * room
    assert sorted(os.listdir(tmp_path / "bag")) == ["bag.mcap", "metadata.yaml"]
