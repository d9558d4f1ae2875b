"""Pour from a glass: a task in joint space, with a pause."""

from launch import LaunchDescription

from pnpf_ros.ros.launch.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("pouring")
