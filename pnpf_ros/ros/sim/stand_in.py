"""What the stand-ins for the real back ends share: a pendant, and a cable."""

from pnpf_ros.ros.sim.buttons import CUT_LINK, FREEZE_LINK, PAUSE, PLAY
from pnpf_ros.ros.sim.simulator import Simulator
from pnpf_ros.ros.sim.switch import add_switch


class StandIn(Simulator):
    """As on a UR, a safety stop only pauses the program, and play resumes it."""

    def __init__(self) -> None:
        super().__init__()
        self.cut = self.frozen = False
        add_switch(self, PLAY, self.play)
        add_switch(self, PAUSE, self.pause)
        add_switch(self, CUT_LINK, lambda on: setattr(self, "cut", on))
        add_switch(self, FREEZE_LINK, lambda on: setattr(self, "frozen", on))

    def play(self, on: bool) -> None:
        """Press play, or stop."""
        self.arm.program_running, self.arm.paused = on, False

    def pause(self, on: bool) -> None:
        """Pause the program, if there is one, or resume it."""
        self.arm.paused = on and self.arm.program_running

    def protective_stop(self, on: bool) -> None:
        super().protective_stop(on)
        self.pause(on or self.arm.paused)
