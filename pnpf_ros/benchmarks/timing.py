"""Timing: calls in turn within this process, and scripts or commands in processes of their own."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import PnpfError

CALLS_A_TURN = 250  # of one function before the next: caches stay warm, and the load alike
_TIMED = """
import pathlib, re, sys, time
{}
path, began = pathlib.Path(sys.argv[1]), time.perf_counter()
{}
seconds, status = time.perf_counter() - began, pathlib.Path("/proc/self/status").read_text()
print(seconds, int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) / 1024)
"""


def in_turn(functions: Sequence[Callable[[int], object]], ticks: int) -> Array:
    """(functions, ticks) seconds of each call with a tick. Taking turns, all meet the same load."""
    seconds = np.zeros((len(functions), ticks))
    for first in range(0, ticks, CALLS_A_TURN):
        for row, function in zip(seconds, functions, strict=True):
            for tick in range(first, min(first + CALLS_A_TURN, ticks)):
                began = time.perf_counter()
                function(tick)
                row[tick] = time.perf_counter() - began
    return seconds


def script(
    setup: str, timed: str, path: object = ".", folder: str | None = None
) -> tuple[float, float]:
    """The seconds of the code `timed`, which may use `path`, and the peak memory in MB."""
    seconds, memory = _python(["-c", _TIMED.format(setup, timed), path], folder).split()[-2:]
    return float(seconds), float(memory)


def command(*words: object, folder: str | None = None) -> float:
    """The seconds that Python takes with these arguments, from its start to its end."""
    began = time.perf_counter()
    _python(words, folder)
    return time.perf_counter() - began


def _python(words: Sequence[object], folder: str | None) -> str:
    arguments = [sys.executable, *map(str, words)]
    result = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise PnpfError(f"a case failed: {result.stderr.strip().splitlines()[-1:]}")
    return result.stdout
