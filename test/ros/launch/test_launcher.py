"""How a launch ends its processes."""

import signal
import subprocess
import sys

from pnpf_ros.ros.launch import launcher
from pnpf_ros.ros.launch.graph import PACKAGE, Process

SLOW_TO_END = """
import signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("up", flush=True)
signal.sigwait([signal.SIGTERM])
time.sleep(1.5)
"""


class Slow(Process):
    def command(self):
        return [sys.executable, "-c", SLOW_TO_END]


def test_a_recorder_that_is_still_writing_is_not_killed_with_the_others(monkeypatch):
    monkeypatch.setattr(launcher, "PATIENCE", 0.1)
    processes = [Slow(PACKAGE, "simulator"), Slow(PACKAGE, "recorder")]
    with launcher.Launcher(processes, stdout=subprocess.PIPE) as launch:
        for child in launch.children.values():
            with child.stdout:
                child.stdout.readline()
    assert launch.ended() == {"simulator": -signal.SIGKILL, "recorder": 0}
