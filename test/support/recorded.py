"""Synthetic motions, and the files that other programs would write of them."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pnpf_ros import PnpfError, read_demonstrations
from pnpf_ros.recordings.bagfile import TF, typestore
from support import ROOT

DOCS = ROOT / "docs"
DATA = DOCS.parents[1] / "shared" / "data"
POSE = ["x", "y", "z", "qx", "qy", "qz", "qw"]
EPOCH = 1_700_000_000 * 10**9  # ns


def motion(count=60, rate=20.0, shift=0.0):
    """Times, tool-down poses that tilt through half a turn, and UR joint angles."""
    t = np.arange(count) / rate
    u = np.linspace(0, 1, count)
    position = np.c_[0.4 + 0.2 * u, (0.1 + shift) * np.sin(3 * u), 0.3 - 0.1 * u * u]
    turn = Rotation.from_rotvec(np.outer(np.pi + 0.4 * (u - 0.5), [0.8, 0.6, 0.0]))
    joints = np.array([0.1, -1.5, 1.4, -1.3, -1.6, 2.8]) + np.outer(
        u, [0.5, 0.2, -0.3, 0.1, 0, 0.7]
    )
    return t, np.c_[position, turn.as_quat()], joints


def table(names, *columns, separator=","):
    """The text of a table."""
    rows = [[repr(x) for x in row] for row in np.column_stack(columns).tolist()]
    return "".join(separator.join(row) + "\n" for row in ([names] if names else []) + rows)


def doc(page):
    """The text of a page of the docs."""
    if not DOCS.is_dir():
        pytest.skip("the docs are not beside the tests")
    return (DOCS / page).read_text(encoding="utf-8")


def python_example(page):
    """The source of the first Python example on a page of the docs."""
    return re.search(r"```python\n(.*?)```", doc(page), re.DOTALL)[1]


def write(path, text):
    path.write_bytes(text.encode())
    return path


def assert_poses(demo, times, poses, tolerance=1e-6):
    assert demo.space == "pose"
    np.testing.assert_allclose(demo.times, times, atol=1e-6)
    np.testing.assert_allclose(demo.states[:, :3], poses[:, :3], atol=tolerance)
    error = Rotation.from_quat(demo.states[:, 3:]) * Rotation.from_quat(poses[:, 3:]).inv()
    assert error.magnitude().max() < tolerance


def refusal(path, **options):
    """The message with which reading is refused. It names the file."""
    with pytest.raises(PnpfError) as caught:
        read_demonstrations(path, **options)
    assert str(path) in str(caught.value)
    return str(caught.value)


class Messages:
    """Builds `(topic, time in ns, message)` entries for a bag."""

    def __init__(self, ros1=False):
        pytest.importorskip("rosbags")
        self.ros1, self.store = ros1, typestore(ros1)

    def new(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, t, frame=""):
        stamp = self.new("builtin_interfaces/Time", *divmod(EPOCH + round(t * 1e9), 10**9))
        return self.new("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def joints(self, t, names, positions, topic="/joint_states"):
        fields = (list(names), np.array(positions, float), np.zeros(0), np.zeros(0))
        return topic, t, self.new("sensor_msgs/JointState", self.header(t), *fields)

    def pose(self, t, pose, topic="/tcp", frame="base"):
        parts = self.new("geometry_msgs/Point", *pose[:3]), self._turn(pose)
        body = self.new("geometry_msgs/Pose", *parts)
        return topic, t, self.new("geometry_msgs/PoseStamped", self.header(t, frame), body)

    def tf(self, t, parent, child, pose, topic="/tf"):
        parts = self.new("geometry_msgs/Vector3", *pose[:3]), self._turn(pose)
        body = self.new("geometry_msgs/Transform", *parts)
        link = self.new("geometry_msgs/TransformStamped", self.header(t, parent), child, body)
        return topic, t, self.store.types[TF]([link])

    def _turn(self, pose):
        return self.new("geometry_msgs/Quaternion", *pose[3:])

    def write(self, path, entries, storage="mcap", compression="none"):
        """Write the entries as a bag. Each is received a varying time after its stamp."""
        from rosbags import rosbag1, rosbag2

        if self.ros1:
            writer, serialize = rosbag1.Writer(path), self.store.serialize_ros1
        else:
            plugin = rosbag2.StoragePlugin[storage.upper()]
            writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
            mode = rosbag2.CompressionMode[compression.upper()]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
            serialize = self.store.serialize_cdr
        connections = {}
        with writer:
            for i, (topic, t, message) in enumerate(entries):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                received = EPOCH + round(t * 1e9) + 100_000 * (i % 7)
                writer.write(connections[topic], received, serialize(message, kind))
        return path
