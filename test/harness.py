"""Real node processes in a private ROS domain, and a client that watches them."""

import os
import subprocess
import sys

import rclpy
from rclpy.qos import QoSProfile

from pnpf_ros.core.errors import PnpfError
from pnpf_ros.nodes import graph
from pnpf_ros.nodes.client import Client
from pnpf_ros.nodes.domain import private_domain as private_domain
from pnpf_ros.nodes.launcher import Launcher, end, spawn


class Lab(Client):
    """Starts processes, and ends them when the test does. Their output is in `log`."""

    def __init__(self, domain, log_path):
        super().__init__(domain, timeout=40.0)
        self._log_path = log_path
        self._log = log_path.open("ab")
        self._children = []
        self._unspun = rclpy.create_node("tape", context=self.node.context)

    @property
    def log(self):
        return self._log_path.read_text()

    def launch(self, name, **arguments):
        """Start the nodes of a launch, and return their `Popen` by name."""
        values = graph.resolve(name, {key: str(value) for key, value in arguments.items()})
        return self._start(graph.processes(name, values))

    def start_node(self, name, **parameters):
        """Start one node, and return its `Popen`."""
        return self._start([graph.node(name, parameters)])[name]

    def spawn(self, *command, **options):
        """Start any command, and return its `Popen`."""
        options = {"stdout": self._log, "stderr": self._log, **options}
        self._children.append(spawn([str(word) for word in command], os.environ, **options))
        return self._children[-1]

    def pnpf(self, *words, timeout=90):
        """Run the `pnpf` command to its end, spinning meanwhile; returns a `CompletedProcess`."""
        out, err = (self._log_path.with_name(name) for name in ("pnpf.out", "pnpf.err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            child = self.spawn(
                sys.executable, "-m", "pnpf_ros", *words, stdout=stdout, stderr=stderr
            )
            self.until(lambda: child.poll() is not None, f"pnpf {words[0]} to end", timeout)
        return subprocess.CompletedProcess(
            words, child.returncode, out.read_text(), err.read_text()
        )

    def until_state(self, state, reason="", timeout=None):
        """Wait for a new status with this state, whose reason holds this text, and return it."""
        self.status = {}
        self.until(
            lambda: self.status.get("state") == state and reason in self.status["reason"],
            f"the state {state} {reason}",
            timeout,
        )
        return self.status

    def record(self, kind, topic):
        """Returns a function that lists `(time.time() at the sender, message)` so far."""
        inbox = self._unspun.create_subscription(
            kind, topic, lambda _: None, QoSProfile(depth=9999)
        )
        heard = []

        def read():
            while taken := inbox.handle.take_message(kind, False):
                heard.append((1e-9 * taken[1]["source_timestamp"], taken[0]))
            return heard

        return read

    def until(self, condition, what="", timeout=None):
        try:
            return super().until(condition, what, timeout)
        except PnpfError as error:
            raise AssertionError(f"{error}\nstatus: {self.status}\n{self.log}") from None

    def _start(self, processes):
        children = Launcher(processes, stdout=self._log, stderr=self._log).children
        self._children += children.values()
        return children

    def __exit__(self, *_):
        end(self._children)
        self._log.close()
        self._unspun.destroy_node()
        super().__exit__()
