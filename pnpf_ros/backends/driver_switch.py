"""Decides which of the UR driver's controllers to switch."""

from collections.abc import Sequence
from typing import NamedTuple

from pnpf_ros.arm.ur import joint_names

VELOCITY = "forward_velocity_controller"
FREEDRIVE = "freedrive_mode_controller"
SWITCH = "/controller_manager/switch_controller"
ATTEMPTS = 3  # at a switch: the driver's own restoring of its controllers may cross one
# Besides the joints themselves, the command interfaces of the driver's other ways to move the arm.
_MODES = ("freedrive_mode", "force_mode", "trajectory_passthrough", "motion_primitive")


class Controller(NamedTuple):
    """One entry of the controller manager's list."""

    name: str
    state: str
    claimed_interfaces: tuple[str, ...] = ()


class Step(NamedTuple):
    """What stands in the way, and the switch to ask for, if any."""

    problem: str = ""
    activate: Sequence[str] = ()
    deactivate: Sequence[str] = ()


class DriverSwitch:
    """Activates the wanted controller once. If somebody then switches it off, it stays off."""

    def __init__(self, tf_prefix: str) -> None:
        self.tf_prefix = tf_prefix
        self._arm = {*joint_names(tf_prefix), *(tf_prefix + mode for mode in _MODES)}
        self._wanted = ""
        self._attempts = 0

    def step(self, controllers: Sequence[Controller], wanted: str, obstacle: str) -> Step:
        """`wanted` is `VELOCITY`, `FREEDRIVE`, or empty to leave the driver alone.

        Nothing is switched while the robot has an `obstacle`, such as a stopped program.
        """
        if wanted != self._wanted:
            self._wanted, self._attempts = wanted, ATTEMPTS
        if not wanted:
            return Step()
        if obstacle:  # the driver itself deactivates, and later restores, the controllers
            return Step(obstacle)
        state = next((c.state for c in controllers if c.name == wanted), "not loaded")
        if state == "active":
            self._attempts = 0
            return Step()
        if state != "inactive":
            spawn = f"ros2 run controller_manager spawner --inactive {wanted}"
            return Step(f"{wanted} is {state}; run: {spawn}")
        rivals = [
            c.name
            for c in controllers
            if any(claim.split("/")[0] in self._arm for claim in c.claimed_interfaces)
        ]
        if self._attempts:
            self._attempts -= 1
            return Step(f"{wanted} is inactive; activating it", [wanted], rivals)
        request = (
            f"{{activate_controllers: [{wanted}], deactivate_controllers: [{', '.join(rivals)}], "
            "strictness: 2}"
        )
        switch = f"ros2 service call {SWITCH} controller_manager_msgs/srv/SwitchController"
        return Step(f"{wanted} is inactive; run: {switch} '{request}'")
