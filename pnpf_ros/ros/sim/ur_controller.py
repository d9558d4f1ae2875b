"""The simulator behind a UR control box on 127.0.0.1, for `robot:=rtde robot_ip:=127.0.0.1`.

An e-Series `ur_type` makes it PolyScope 5, and any other a CB3. It cycles at `sim_rate`.
"""

import sys
import time

from pnpf_ros.ros.shell import serve
from pnpf_ros.ros.sim.buttons import CUT_LINK, FIELDBUS, HANG_UP, PLAY
from pnpf_ros.ros.sim.simulator import Simulator
from pnpf_ros.ros.sim.switch import add_switch
from pnpf_ros.sim.ur_controller import UrController


class StandInController(Simulator):
    """Logs each event of the control box."""

    def __init__(self) -> None:
        super().__init__()
        self._box = box = UrController(self.arm, lambda text: self.get_logger().info(text))
        add_switch(self, PLAY, lambda play: None if play else box.end_program("the pendant"))
        add_switch(self, CUT_LINK, lambda cut: setattr(box, "cut", cut))
        add_switch(self, FIELDBUS, lambda taken: setattr(box, "registers_taken", taken))
        add_switch(self, HANG_UP, lambda _: box.hang_up())

    def tick(self) -> None:
        """Move the arm, then run one cycle of the control box."""
        super().tick()
        self._box.cycle(time.monotonic())


if __name__ == "__main__":
    sys.exit(serve(StandInController))
