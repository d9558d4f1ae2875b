"""Wind one turn round a cylinder, then insert into a socket."""

from launch import LaunchDescription

from pnpf_ros.ros.launch.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("knotting")
