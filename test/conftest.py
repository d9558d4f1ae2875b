"""Keeps every test on this machine, and offers the `ros` fixture."""

import os

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"


@pytest.fixture
def ros(tmp_path, monkeypatch):
    """A `harness.Lab`: a private ROS domain, whose processes end with the test."""
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from harness import Lab, private_domain

    with private_domain() as domain:
        monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
        monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros_log"))
        with Lab(domain, tmp_path / "nodes.log") as lab:
            yield lab
