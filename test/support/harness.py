"""The benchmarks' lab, with what only tests need."""

import subprocess
import sys

from pnpf_ros.benchmarks import lab
from pnpf_ros.core.errors import PnpfError


class Lab(lab.Lab):
    """A wait that runs out fails the test, and shows the status and the nodes' output."""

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

    def until(self, condition, what="", timeout=None):
        try:
            return super().until(condition, what, timeout)
        except PnpfError as error:
            raise AssertionError(f"{error}\nstatus: {self.status}\n{self.log}") from None
