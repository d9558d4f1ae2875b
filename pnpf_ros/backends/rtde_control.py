"""ur_rtde's control interface, in a process that lives as long as one script on the robot.

After a dropped connection that interface may reconnect in an endless loop, block for minutes or
abort. None of that can be stopped from within, so each fault ends the process and frees the robot.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection, Pipe
from typing import Any

from pnpf_ros.core.errors import require
from pnpf_ros.runtime.settings import TIMEOUT

ENDED = "the robot ended the control script: a stop, or its watchdog"
_START_LIMIT, _CALL_LIMIT = 10, 2  # s, after which SIGALRM ends the process wherever it hangs


class ControlProcess:
    """Starts the script and arms its watchdog. The watchdog is then fed only by `call`.

    Attributes:
        ready: Whether the script runs with its watchdog armed.
    """

    def __init__(self, host: str) -> None:
        self.ready = False
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, host, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the bridge, which then ends us in order
            )

    def fault(self) -> str:
        """Take in the process's news. Returns why it has ended, or an empty string."""
        try:
            while self._pipe.poll():
                if fault := self._pipe.recv():
                    return str(fault)
                self.ready = True
        except (EOFError, OSError):
            return "ur_rtde's control interface hung or crashed; check the robot's cable"
        return ""

    def call(self, method: str, *arguments: Any) -> None:
        """Have a method of the interface called, without waiting. A failure shows in `fault`."""
        with contextlib.suppress(OSError):
            self._pipe.send((method, arguments))

    def close(self) -> None:
        """Have the script stopped, without waiting. The same happens if we are killed."""
        self._pipe.close()

    def gone(self) -> bool:
        """Whether the process has ended, and so holds no registers."""
        return self._process.poll() is not None


def _serve(control: Any, pipe: Connection) -> str:
    """Start the script, then make calls until one fails. Returns the reason."""
    control.reuploadScript()
    deadline = time.monotonic() + _START_LIMIT / 2
    while not control.isProgramRunning():
        if time.monotonic() > deadline:
            return "the control script did not start; is the robot in remote control?"
        time.sleep(0.002)
    if not control.setWatchdog(1.0 / TIMEOUT):
        return ENDED
    try:
        pipe.send("")
        while True:
            signal.alarm(_CALL_LIMIT)
            method, arguments = pipe.recv()
            if not control.isConnected():
                return "the robot closed the control connection"
            if not getattr(control, method)(*arguments):
                return ENDED
    except (EOFError, OSError):
        control.stopScript()
        return ENDED


def _explain(error: RuntimeError) -> str:
    if "already in use" not in str(error):
        return f"ur_rtde cannot control the robot: {error}"
    return (
        "the robot's RTDE input registers are in use. Either another client holds them (the ROS "
        "driver or an ur_rtde script: end it), or a fieldbus does (disable EtherNet/IP, PROFINET "
        "and MODBUS in the robot's installation)"
    )


def _main(host: str, descriptor: str) -> None:
    signal.alarm(_START_LIMIT)
    pipe = Connection(int(descriptor))
    interface = require("rtde_control", "rtde").RTDEControlInterface
    try:
        # Connecting clears the old speed command, which a new script would obey. With the default
        # flags, a dropped link would bring a script with no watchdog and the last command again.
        control = interface(host, flags=interface.FLAG_NO_WAIT, rt_priority=-1)
        fault = _serve(control, pipe)
    except RuntimeError as error:
        fault = _explain(error)
    with contextlib.suppress(OSError):
        pipe.send(fault)
    os._exit(0)  # the interface's destructor can hang or abort


if __name__ == "__main__":
    _main(*sys.argv[1:])
