"""What the stand-ins for the real back ends share: a pendant, and a cable."""

from std_srvs.srv import SetBool

from pnpf_ros.ros.sim.buttons import CUT_LINK, FREEZE_LINK, PAUSE, PLAY
from pnpf_ros.ros.sim.simulator import Simulator


class StandIn(Simulator):
    """As on a UR, a safety stop only pauses the program, and play resumes it."""

    def __init__(self) -> None:
        super().__init__()
        self.cut = self.frozen = False
        self.offer(SetBool, PLAY, self.play)
        self.offer(SetBool, PAUSE, self.pause)
        self.offer(SetBool, CUT_LINK, lambda on: setattr(self, "cut", on))
        self.offer(SetBool, FREEZE_LINK, lambda on: setattr(self, "frozen", on))

    def play(self, on: bool) -> None:
        """Press play, or stop."""
        self.arm.program_running, self.arm.paused = on, False

    def pause(self, on: bool) -> None:
        """Pause the program, if there is one, or resume it."""
        self.arm.paused = on and self.arm.program_running

    def protective_stop(self, on: bool) -> None:
        super().protective_stop(on)
        self.pause(on or self.arm.paused)
