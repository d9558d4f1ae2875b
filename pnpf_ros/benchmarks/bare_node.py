"""The baseline of `node`: plain rclpy that receives and sends what the controller does, no more."""

import contextlib
import sys

import rclpy
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from visualization_msgs.msg import MarkerArray

from pnpf_ros.ros import topics
from pnpf_ros.ros.priority import be_real_time, be_urgent
from pnpf_ros.runtime.guard import Request, encode


def main(rate: float) -> None:
    be_urgent()
    rclpy.init()
    node, link = rclpy.create_node("bare"), topics.link("sim")
    inputs = (
        (JointState, link.joint_states),
        (PoseStamped, topics.TASK_FRAME),
        (MarkerArray, topics.OBSTACLES),
    )
    for kind, topic in inputs:
        node.create_subscription(kind, topic, lambda _: None, qos_profile_sensor_data)
    requests = node.create_publisher(String, link.requests, 10)
    phases = node.create_publisher(Float64, topics.PHASE, 10)
    twists = node.create_publisher(TwistStamped, topics.TWIST, 10)

    request = encode(Request())

    def tick() -> None:
        requests.publish(String(data=request))
        phases.publish(Float64(data=1.0))
        twist = TwistStamped()
        twist.header.stamp = node.get_clock().now().to_msg()
        twists.publish(twist)

    node.create_timer(1.0 / rate, tick)
    be_real_time(20)  # as the controller is
    with contextlib.suppress(ExternalShutdownException, KeyboardInterrupt):
        rclpy.spin(node)


if __name__ == "__main__":
    main(float(sys.argv[1]))
