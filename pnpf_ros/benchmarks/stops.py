"""For the node benchmark: how soon a wanted stop comes, and how often an unwanted one does."""

import ctypes
import os
import pty
import resource
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from pnpf_ros.benchmarks.lab import PNPF, STILL_SPEED, Lab, private_lab
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.ros import topics
from pnpf_ros.runtime.observation import RUNNING, STOPPED

_PR_CAPBSET_DROP, _CAP_SYS_NICE = 24, 23  # from Linux's headers


def verb_rows(lab: Lab, rounds: int) -> Iterator[list[Any]]:
    """Type `stop`, `status` and `start` with no pause between, and press a key, `rounds` times."""
    states = lab.record(JointState, topics.link("sim").joint_states)
    keyboard, terminal = pty.openpty()
    lab.spawn(*PNPF, "launch", "wiping", "cycles:=0", stdin=terminal)
    typed, keyed, answers = [], [], []

    def run(verb: str) -> float:
        began = time.time()
        if lab.spawn(*PNPF, verb).wait():
            raise PnpfError(f"pnpf {verb} failed:\n{lab.log}")
        answers.append(time.time() - began)
        return began

    def stood_after(began: float) -> float:
        moving = [when for when, m in states() if max(map(abs, m.velocity)) > STILL_SPEED]
        states().clear()
        return moving[-1] - began

    lab.until_state(RUNNING)
    for _ in range(rounds):
        lab.spin(1.0)  # up to speed
        began = time.time()
        os.write(keyboard, b" ")
        lab.until_state(STOPPED)
        run("status")
        keyed.append(stood_after(began))
        run("start")
        began = run("stop")
        run("status")
        typed.append(stood_after(began))
        run("start")
    for what, times, target in (
        ("`pnpf stop` to a standing arm", typed, "at most 1"),
        ("A key to a standing arm", keyed, ""),
        ("A verb to its end", answers, "at most 1.5"),
    ):
        yield [f"{what}, median of {len(times)} (s)", np.median(times), "", "", ""]
        yield ["Its worst (s)", max(times), "", "", target]


def busy_rows(loops: int, minutes: float) -> Iterator[list[Any]]:
    """Wipe among tagged cubes beside `loops` busy loops, with an ordinary user's priority."""
    for limit in (resource.RLIMIT_RTPRIO, resource.RLIMIT_NICE):
        resource.setrlimit(limit, (0, 0))
    ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_SYS_NICE)  # what lets root pass those limits
    reasons: Counter[str] = Counter()
    with private_lab() as lab:
        phases = lab.record(Float64, topics.PHASE)
        nodes = lab.launch("wiping", tags=True, cubes=1, cycles=0)
        lab.until_state(RUNNING)
        pid = nodes["controller"].pid
        if os.sched_getscheduler(pid) != os.SCHED_OTHER or psutil.Process(pid).nice() < 0:
            raise PnpfError("the controller has a raised priority all the same")
        for _ in range(loops):
            lab.spawn(sys.executable, "-c", "while True: pass")
        longest, end = 0.0, time.monotonic() + 60.0 * minutes
        while time.monotonic() < end:
            lab.spin(1.0)
            heard = phases()
            longest = np.diff([when for when, _ in heard]).max(initial=longest)
            del heard[:-1]
            if lab.fresh_status()["state"] == STOPPED:
                reasons[lab.status["reason"]] += 1
                lab.until_ready()
                lab.call(topics.START)
    over = f"{minutes:g} min beside {loops} busy loops"
    yield [f"False stops in {over}", sum(reasons.values()), "", "", "0"]
    yield from ([f"Of them: {reason}", count, "", "", ""] for reason, count in reasons.items())
    yield ["Longest gap between ticks (ms)", 1e3 * float(longest), "", "", "under 100"]
