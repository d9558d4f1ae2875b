"""A button of a simulated device."""

from collections.abc import Callable

from rclpy.node import Node
from std_srvs.srv import SetBool


def add_switch(node: Node, name: str, action: Callable[[bool], None]) -> None:
    """Offer `action` as a `SetBool` service."""

    def handle(request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        action(request.data)
        response.success = True
        return response

    node.create_service(SetBool, name, handle)
