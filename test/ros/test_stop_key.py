"""The stop key's terminal, where the launch cannot name it."""

import errno
import os

from pnpf_ros.ros.stop_key import TERMINAL, lend_terminal


def test_a_terminal_from_outside_the_container_does_not_fail_the_launch(monkeypatch):
    def unnamed(_):
        raise OSError(errno.ENODEV, os.strerror(errno.ENODEV))  # as ttyname(3) does there

    monkeypatch.setattr(os, "isatty", lambda _: True)
    monkeypatch.setattr(os, "ttyname", unnamed)
    environment = {TERMINAL: "/dev/pts/of_another_launch"}
    lend_terminal(environment).restore()
    assert environment == {TERMINAL: ""}
