"""`pnpf record [FOLDER] [arg:=value ...]`"""

import argparse
import contextlib
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from pnpf_ros.core.errors import PnpfError, require
from pnpf_ros.ros import topics
from pnpf_ros.ros.domain import stay_local
from pnpf_ros.ros.launch import graph
from pnpf_ros.ros.launch.launcher import Launcher
from pnpf_ros.sim import hand

KEYS = "Enter starts and stops a demonstration, d Enter discards the last, q Enter ends."
UNSAVED_KEYS = "Not saved. Enter tries again, s FOLDER Enter saves there, d Enter gives it up."
PATIENCE = 30.0  # s for the nodes to come up, or for a long demonstration to be written
ARRIVED = 5e-4  # m and rad from the synthetic hand: well above the encoders' noise
RECORDER = f"{topics.NAMESPACE}/recorder"
_BUSY = ("recording", "unsaved")  # the states in which the recorder holds a demonstration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FOLDER | arg:=value",
        help="the folder to record to, and arguments of teach.launch.py, such as robot:=rtde. "
        "Without any, the keys work a teach launch that is already running",
    )
    parser.add_argument(
        "--synthetic",
        type=int,
        default=0,
        metavar="N",
        help="let a synthetic hand guide the simulator through N demonstrations",
    )


def run(args: argparse.Namespace) -> int:
    require("rclpy", "standalone")
    from pnpf_ros.ros.client import Client

    with contextlib.ExitStack() as stack:
        ended: Callable[[], dict[str, int]] = dict
        if args.words:
            ended = stack.enter_context(_launch(args.words, args.synthetic)).ended
        console = _Console(stack.enter_context(Client(timeout=PATIENCE)), ended)
        if args.synthetic:
            console.show(args.synthetic)
        else:
            console.follow_keys()
        count, folder = console.status["demonstrations"], console.status["folder"]
    if failed := [name for name, code in ended().items() if code not in (0, -signal.SIGTERM)]:
        raise PnpfError(f"the {failed[0]} failed; its message is above")
    if console.status["state"] == "unsaved" and not args.words:
        raise PnpfError("the recorder still holds an unsaved demonstration: run pnpf record again")
    print(f"{folder} holds {count} demonstration{'s' * (count != '1')}.")
    return 0


def _launch(words: list[str], synthetic: int) -> Launcher:
    pairs = [word.split(":=", 1) if ":=" in word else ["data", word] for word in words]
    texts = dict(pairs)
    if len(texts) < len(pairs):
        raise PnpfError(f"give one folder, and each argument once, not {' '.join(words)}")
    values = graph.resolve("teach", texts)
    if synthetic and values["robot"] != "sim":
        raise PnpfError("--synthetic guides only the simulator")
    if values["robot"] == "sim":
        stay_local()
    quiet = ("--log-level", "warn")  # the recorder's news is printed here
    processes = [
        p._replace(arguments=(*p.arguments, *quiet)) if p.executable == "recorder" else p
        for p in graph.processes("teach", values)
    ]
    return Launcher(processes)


class _Console:
    """Works the recorder's services, and prints its status as it changes."""

    def __init__(self, client: Any, ended: Callable[[], dict[str, int]]) -> None:
        from diagnostic_msgs.msg import DiagnosticStatus

        from pnpf_ros.ros.shell import CHANGES

        self._client, self._ended = client, ended
        self.status: dict[str, str] = {}
        client.node.create_subscription(DiagnosticStatus, topics.RECORD_STATUS, self._hear, CHANGES)
        self._until(lambda: self.status, "a recorder. To start one here, run: pnpf record FOLDER")

    def follow_keys(self) -> None:
        """Until `q`, or the end of the input. Only the latter leaves a demonstration unsaved."""
        print(KEYS, flush=True)
        lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

        def read() -> None:
            for line in sys.stdin:
                lines.put(line.strip())
            lines.put(None)

        threading.Thread(target=read, daemon=True).start()
        while True:
            self._until(lines.qsize, timeout=float("inf"))
            line = lines.get()
            key, _, folder = ("q" if line is None else line).partition(" ")
            self._press(key.lower(), folder.strip())
            if line is None or (key.lower() == "q" and self.status["state"] != "unsaved"):
                return

    def _press(self, key: str, folder: str) -> None:
        state = self.status["state"]
        try:
            if key == "d":
                self._ask(topics.RECORD_DISCARD)
            elif key == "s" and folder and state == "unsaved":
                self._move(folder)
                self._ask(topics.RECORD_STOP)
            elif key not in ("", "q"):
                print(UNSAVED_KEYS if state == "unsaved" else KEYS, flush=True)
            elif state in _BUSY:
                self._ask(topics.RECORD_STOP)
            elif key == "":
                self._ask(topics.RECORD_START)
        except _Refused as refusal:
            print(f"refused: {refusal}", flush=True)

    def _move(self, folder: str) -> None:
        path = os.path.abspath(os.path.expanduser(folder))  # the recorder may run in another folder
        try:
            self._client.set_parameter("data", path, RECORDER)
        except PnpfError as error:
            raise _Refused(error) from error

    def show(self, count: int) -> None:
        """Be the hand that guides the simulator."""
        from geometry_msgs.msg import PoseStamped

        from pnpf_ros.arm.kinematics import pose_distance
        from pnpf_ros.ros.messages import pose_of, pose_stamped

        poses = self._client.listen(PoseStamped, topics.link("sim").tcp_pose)
        self._until(lambda: poses and self.status["state"] == "ready", "the simulator")
        start, first = pose_of(poses[-1][1].pose), int(self.status["demonstrations"])

        def reached(target: Any) -> bool:
            self._client.publish(topics.SIM_GUIDE, pose_stamped(target, "base"))
            self._client.spin(0.02)
            return max(pose_distance(target, pose_of(poses[-1][1].pose))) < ARRIVED

        for seed in range(first, first + count):
            self._ask(topics.RECORD_START)
            began = time.monotonic()
            while (fraction := (time.monotonic() - began) / hand.DURATION) < 1.0:
                reached(hand.hop(start, fraction, seed))
            self._until(lambda: reached(hand.hop(start, 1.0, 0)), "the arm to follow the hand")
            self._ask(topics.RECORD_STOP)
            self._until(lambda: reached(start), "the arm to follow the hand")

    def _ask(self, service: str) -> None:
        """Call a service, and wait until the status shows the outcome."""
        before, response = self.status, self._client.call(service)
        if before["state"] in _BUSY and service != topics.RECORD_START:
            over = _BUSY if response.success else ("recording",)
            self._until(lambda: self.status["state"] not in over, "the recorder's status")
        if not response.success:
            raise _Refused(response.message)
        self._until(lambda: self.status is not before, "the recorder's status")

    def _until(self, condition: Callable[[], object], what: str = "", **options: float) -> None:
        self._client.until(lambda: condition() or self._ended(), what, **options)
        for name, code in self._ended().items():
            raise PnpfError(f"the {name} ended with code {code}")

    def _hear(self, message: Any) -> None:
        self.status = {pair.key: pair.value for pair in message.values}
        print(message.message, flush=True)
        if self.status["state"] == "unsaved":
            print(UNSAVED_KEYS, flush=True)


class _Refused(PnpfError):
    """The recorder turned a request down."""
