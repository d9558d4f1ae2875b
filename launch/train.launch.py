"""Train a model from recordings."""

from launch import LaunchDescription

from pnpf_ros.ros.launch.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("train")
