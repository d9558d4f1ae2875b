"""Run your own task: `model:=FILE`."""

from launch import LaunchDescription

from pnpf_ros.ros.launch.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("task")
