"""Asks the scheduler to favour this process, as far as the user is allowed to."""

import contextlib
import os

URGENT = -10  # niceness: about nine times an ordinary process's share of a busy processor


def be_urgent() -> None:
    """Lower the niceness of this thread, and of all that it starts from now on."""
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, URGENT)


def be_real_time(priority: int) -> None:
    """Put each present thread ahead of all ordinary processes. Call it once start-up is over."""
    policy = os.SCHED_RR | os.SCHED_RESET_ON_FORK
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(PermissionError, ProcessLookupError):
            os.sched_setscheduler(int(thread), policy, os.sched_param(priority))
