"""Follows one run of a launch from outside: shows its progress, and judges how it ended."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from tqdm import tqdm

from pnpf_ros.core.model import Model, load
from pnpf_ros.core.ops import Vector
from pnpf_ros.nodes import topics
from pnpf_ros.nodes.client import Client, status_of
from pnpf_ros.nodes.launcher import Launcher
from pnpf_ros.nodes.reporter import START_UP
from pnpf_ros.robot.observation import BLOCKED, DONE, RUNNING, STOPPED, WAITING
from pnpf_ros.sim.tasks import turns_wound

GOAL_TOLERANCE = 0.002  # m
SETTLING = 0.4  # s after the end, for the arm to come to rest
PATIENCE = 20.0  # s that a run may be blocked or silent, or the simulator fail to start it


@dataclass
class Outcome:
    """A run as its statuses showed it. `path` has the tool's positions (3,) in the task frame."""

    name: str
    model: Model
    values: Mapping[str, Any]
    path: list[Vector] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    phases: list[float] = field(default_factory=list)
    tick_times: list[float] = field(default_factory=list)
    goal_distance: float = math.inf
    failure: str = ""

    @property
    def succeeded(self) -> bool:
        return not self.failure

    def add(self, when: float, status: Mapping[str, str]) -> None:
        """Count a status of a run that is under way."""
        self.times.append(when)
        self.phases.append(float(status["phase"]))
        self.tick_times.append(float(status["tick_time"]))
        self.path.append([float(word) for word in status["tool_position"].split()])
        self.goal_distance = float(status["goal_offset"].split()[0])

    def turns(self) -> float | None:
        """How often the knotting task's tool went round the cylinder; None for other tasks."""
        if self.name != "knotting" or self.model.space != "pose":
            return None
        return turns_wound(np.array([self.model.start[:3], *self.path]))

    def judge(self) -> str:
        """Why a run that the controller calls done has failed, or an empty string."""
        if not self.model.periodic and self.goal_distance > GOAL_TOLERANCE:
            return f"the tool ended {1e3 * self.goal_distance:.1f} mm from the goal"
        turns = self.turns()
        return f"only {turns:.2f} turns were wound" if turns is not None and turns < 1.0 else ""

    def summary(self) -> str:
        """A few lines for the terminal."""
        lines = [
            f"{self.name} failed: {self.failure}" if self.failure else f"{self.name} succeeded"
        ]
        if self.path:
            shown = self.model.duration * (self.values["cycles"] if self.model.periodic else 1)
            took = self.times[-1] - self.times[0] - SETTLING * self.succeeded
            tick = 1e3 * np.median(self.tick_times)
            lines += [
                f"  time       {took:.1f} s (demonstrated: {shown:.1f} s)",
                f"  goal       {1e3 * self.goal_distance:.2f} mm away",
                f"  tick       {tick:.2f} ms at {self.values['rate']:g} Hz",
            ]
            if (turns := self.turns()) is not None:
                lines.append(f"  wound      {turns:.2f} turns round the cylinder")
        return "\n".join(lines)


def watch(launcher: Launcher, name: str, values: Mapping[str, Any]) -> Outcome:
    """Wait until the task is done or has failed. A stop by the user is neither."""
    outcome = Outcome(name, load(values["model"]), values)
    automatic = values["robot"] == "sim" and values["autostart"]
    layout = "{percentage:3.0f}%|{bar:30}| {elapsed} {desc}"
    with Client() as client, tqdm(total=1.0, bar_format=layout, leave=False, disable=None) as bar:
        heard = client.listen(DiagnosticStatus, topics.STATUS)
        hopeful_at, end, said = time.monotonic(), math.inf, "no status from the controller"
        began = hopeful_at
        while time.monotonic() < end:
            client.spin(0.1)
            for when, message in heard:
                status = status_of(message)
                state, fault = status["state"], status["level"] == "2"
                if state == WAITING and not fault and when - began < START_UP:
                    continue
                if bar.disable and message.message != said:
                    print(message.message, flush=True)
                said = message.message
                if state in (RUNNING, BLOCKED, DONE) and "tool_position" in status:
                    outcome.add(when, status)
                    bar.n = min(
                        1.0, max(0.0, 1.0 - outcome.phases[-1] / (max(outcome.phases) or 1))
                    )
                bar.set_description_str(said)
                if fault and (state == STOPPED or automatic):
                    outcome.failure = outcome.failure or status["reason"]
                if state == DONE or outcome.failure:
                    end = min(end, when + SETTLING)
                if state != BLOCKED and not (state == WAITING and automatic):
                    hopeful_at = when
            heard.clear()
            trouble = [f"the {node} has ended" for node in launcher.ended() if node != "rviz2"]
            if time.monotonic() - hopeful_at > PATIENCE:
                trouble.append(f"nothing has moved for {PATIENCE:g} s ({said})")
            if trouble:
                outcome.failure = outcome.failure or trouble[0]
                end = min(end, time.monotonic() + SETTLING)
    outcome.failure = outcome.failure or outcome.judge()
    return outcome
