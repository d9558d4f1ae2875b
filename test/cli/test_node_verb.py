"""`pnpf node`: one node, for the installs that have no `ros2 run`."""

import pkgutil
import sys

import pytest

from pnpf_ros.cli.main import main
from pnpf_ros.ros import topics
from pnpf_ros.ros.launch.nodes import NODES


def test_the_node_takes_its_parameters_and_ends_cleanly_on_a_signal(ros):
    from std_msgs.msg import Float64MultiArray

    commands = ros.listen(Float64MultiArray, topics.link("rtde").commands)
    words = ("node", "guard", "--ros-args", "-p", "robot:=rtde")
    guard = ros.spawn(sys.executable, "-m", "pnpf_ros", *words)
    ros.until(lambda: commands, "the guard's zeros", 30)
    guard.terminate()
    assert guard.wait(10) == 0


def test_a_failing_node_gives_its_message_and_exit_code(ros):
    result = ros.pnpf("node", "guard", "--ros-args", "-p", "robto:=rtde")
    assert result.returncode == 1
    assert "pnpf guard: it has no parameter named 'robto'" in result.stderr


def test_an_executable_runs_the_node_that_it_is_named_after(ros, tmp_path):
    script = tmp_path / "guard"  # as colcon writes it
    script.write_text("from pnpf_ros.ros.launch.nodes import main\nraise SystemExit(main())\n")
    guard = ros.spawn(sys.executable, script, "--ros-args", "-p", "robto:=rtde")
    assert guard.wait(30) == 1
    assert "pnpf guard: it has no parameter named 'robto'" in ros.log


@pytest.mark.parametrize("name", NODES)
def test_each_node_has_the_class_that_the_table_names(name):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from pnpf_ros.ros.shell import Shell

    if name == "ur_driver":
        pytest.importorskip("controller_manager_msgs")
    assert issubclass(pkgutil.resolve_name(f"pnpf_ros.ros.{NODES[name].source}"), Shell)


@pytest.mark.parametrize("name", ["gaurd", "ur_driver"])  # the second is a stand-in for a real arm
def test_another_name_is_refused_with_the_choices(name, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["node", name])
    assert "ur_driver_bridge" in capsys.readouterr().err
