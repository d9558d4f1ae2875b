"""Record demonstrations by guiding the arm."""

from launch import LaunchDescription

from pnpf_ros.ros.launch.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("teach")
