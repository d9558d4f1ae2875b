"""The knotting launch file under upstream's launch_testing. Needs the package built with colcon."""

import os
import subprocess
import unittest

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="launch_testing is not installed")

from launch import LaunchDescription  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch.launch_description_sources import PythonLaunchDescriptionSource  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402
from launch_testing.asserts import assertExitCodes  # noqa: E402

from pnpf_ros.core.assets import asset  # noqa: E402
from pnpf_ros.ros.client import Client  # noqa: E402
from pnpf_ros.ros.domain import private_domain  # noqa: E402


@pytest.mark.launch_test
def generate_test_description():
    with private_domain() as domain:
        os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    source = PythonLaunchDescriptionSource(str(asset("launch", "knotting.launch.py")))
    knotting = IncludeLaunchDescription(source, launch_arguments=[("speed", "1.5")])
    return LaunchDescription([knotting, ReadyToTest()])


class TestKnotting(unittest.TestCase):
    def test_it_finishes_and_runs_again_after_reset_phase(self):
        with Client(timeout=60.0) as client:
            client.until(lambda: client.status.get("state") == "done", "the task to end")
            self.assertLess(float(client.status["goal_offset"].split()[0]), 0.002)
            call = ["ros2", "service", "call", "/pnpf/reset_phase", "std_srvs/srv/Trigger"]
            reply = subprocess.run(call, capture_output=True, text=True, timeout=60, check=True)
            self.assertIn("success=True", reply.stdout)
            client.until(lambda: client.status["state"] == "running", "the second run")
            self.assertGreater(float(client.status["phase"]), 0.5)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)
