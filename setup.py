from setuptools import find_packages, setup

NODES = ["controller", "guard", "simulator", "rtde_bridge", "tags", "recorder", "trainer", "viewer"]

setup(
    name="pnpf_ros",
    version="0.1.0",
    packages=find_packages(include=["pnpf_ros*"]),
    entry_points={
        "console_scripts": [
            "pnpf = pnpf_ros.cli.main:main",
            *(f"{node} = pnpf_ros.nodes.{node}:main" for node in NODES),
        ]
    },
)
