"""Starts and ends the processes of a launch, where `ros2 launch` is not installed."""

import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import Any

from pnpf_ros.ros.launch.graph import GRACE, Process

PATIENCE = 5.0  # s between SIGTERM and SIGKILL
_PR_SET_PDEATHSIG = 1  # from Linux's headers


def spawn(
    command: Sequence[str], env: Mapping[str, str], deaf: bool = False, **options: Any
) -> subprocess.Popen[Any]:
    """Start a process that gets SIGTERM when the calling thread dies, however it dies.

    A `deaf` one ignores Ctrl-C until it sets a handler, and so prints no traceback while it loads.
    """
    prctl = ctypes.CDLL(None).prctl

    def prepare() -> None:
        prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        if deaf:
            signal.signal(signal.SIGINT, signal.SIG_IGN)

    options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(command, env=env, preexec_fn=prepare, **options)


def end(children: Sequence[subprocess.Popen[Any]], graces: Sequence[float] = ()) -> None:
    """Ask the processes to end, frozen ones too, and kill those that do not.

    `graces` are the seconds that each gets beyond `PATIENCE`.
    """
    for child in children:
        child.terminate()
        child.send_signal(signal.SIGCONT)
    deadline = time.monotonic() + PATIENCE
    for child, grace in zip(children, graces or [0.0] * len(children), strict=True):
        try:
            child.wait(max(0.0, deadline + grace - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


class Launcher:
    """Runs processes for the length of a `with` block. `children` has them by executable."""

    def __init__(
        self, processes: Sequence[Process], env: Mapping[str, str] = os.environ, **options: Any
    ) -> None:
        """`options` go to `subprocess.Popen`."""
        commands = [process.command() for process in processes]  # fails before anything runs
        self.children = {
            process.executable: spawn(command, {**env, **process.environment}, deaf=True, **options)
            for process, command in zip(processes, commands, strict=True)
        }

    def ended(self) -> dict[str, int]:
        """The exit code of each process that has ended; negative for a signal."""
        return {n: code for n, child in self.children.items() if (code := child.poll()) is not None}

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *_: object) -> None:
        end(list(self.children.values()), [GRACE.get(name, 0.0) for name in self.children])
