"""Any key in a launch's terminal stops the arm.

The controller reads the terminal itself, so the key needs neither discovery nor the launcher.
"""

import contextlib
import os
import signal
import termios
import tty
from collections.abc import MutableMapping
from typing import Any

TERMINAL = "PNPF_STOP_KEY"  # in the controller's environment: the terminal to read
HINT = "Any key in this terminal stops the arm."


class Terminal:
    """Reads single keys while this job is in the foreground, and else leaves the terminal alone."""

    def __init__(self, path: str) -> None:
        """With an empty `path`, no key is ever pressed."""
        self._file, self._listening = -1, False
        self._modes: list[Any] | None = None
        with contextlib.suppress(OSError):  # after `su`, it belongs to another user
            self._file = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)

    def save(self) -> bool:
        """Note the terminal's modes, if it is ours. Says whether they are noted."""
        if self._modes is None and self._ours():
            self._modes = termios.tcgetattr(self._file)
        return self._modes is not None

    def restore(self) -> None:
        """Put the modes back. A shell that has taken the terminal over has its own."""
        with contextlib.suppress(termios.error):  # the window is closed
            if self._modes and self._ours():
                termios.tcsetattr(self._file, termios.TCSANOW, self._modes)

    def pressed(self) -> bool:
        """Whether a key was pressed since the last call."""
        if not self._ours():
            return False
        with contextlib.suppress(OSError, termios.error):  # no key, or the window is closed
            if not self._listening and self.save():
                self._listening = True
                signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # a read must never suspend the job
                modes = termios.tcgetattr(self._file)
                modes[tty.LFLAG] &= ~(termios.ICANON | termios.ECHO)
                modes[tty.IFLAG] &= ~termios.IXON  # Ctrl-S would block the controller's log
                modes[tty.CC][termios.VMIN] = 1
                termios.tcsetattr(self._file, termios.TCSANOW, modes)
                termios.tcflush(self._file, termios.TCIFLUSH)  # that was typed for the shell
                os.write(2, f"\r{HINT}\n".encode())
            return bool(os.read(self._file, 4096))
        return False

    def _ours(self) -> bool:
        try:
            return self._file >= 0 and os.tcgetpgrp(self._file) == os.getpgrp()
        except OSError:  # it controls no job of ours, so there is no background
            return os.isatty(self._file)


def lend_terminal(environment: MutableMapping[str, str]) -> Terminal:
    """Name our terminal in the nodes' environment. Restore it, in case the controller is killed."""
    environment[TERMINAL] = ""
    with contextlib.suppress(OSError):  # there is none, or it lies outside our container
        environment[TERMINAL] = os.ttyname(0)
    terminal = Terminal(environment[TERMINAL])
    terminal.save()
    return terminal
