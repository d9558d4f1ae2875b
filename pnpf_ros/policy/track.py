"""Look-ups along a model's path by *progress*: the length travelled, over all laps."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.skill.events import Event, Goal
from pnpf_ros.skill.model import Model

HAIR = 1e-7  # of a lap: a look-up this far before an event is on its near side, despite rounding
# How close to the goal the task is done: metres, radians, or a share of the scale.
GOAL_TOLERANCES = {"pose": 1.5e-4, "joint": 1e-4, "euclidean": 1e-4}

Place = tuple[int, float]  # the index of a cell, and the length of path from the lap's beginning


def lines(model: Model, firsts: Array, lasts: Array) -> list[tuple[Array, Array]]:
    """For each cell, `origin + along * step` from `firsts` (K, n) at its beginning to `lasts`."""
    steps = (lasts - firsts) / np.diff(model.arcs)[:, None]
    return list(zip(firsts - model.arcs[:-1, None] * steps, steps, strict=True))


class Track:
    """The path of a model, run for `cycles` laps, which may be infinitely many.

    Attributes:
        length, total: Of one lap, and of all.
    """

    def __init__(self, model: Model, cycles: float) -> None:
        self.model, self._cycles = model, cycles
        arcs = model.arcs
        self.length = float(arcs[-1])
        self.total, self.hair = cycles * self.length, HAIR * self.length
        self._borders = arcs[1:-1].tolist()
        unit = model.scale if model.space == "euclidean" else 1.0
        self.goal = Goal(self.total, GOAL_TOLERANCES[model.space] * unit)

    def place(self, progress: float) -> Place:
        """Where in its lap `progress` lies."""
        along = progress % self.length
        return bisect_right(self._borders, along), along

    def phase(self, progress: float) -> float:
        """The paper's s, normalised: from `cycles` to 0, or in an endless run 1 to 0 each lap."""
        if self._cycles == math.inf:
            return 1.0 - progress / self.length % 1.0
        return (self.total - progress) / self.length

    def events(self, since: float) -> Iterator[Event]:
        """The events from the lap before that of `since` on, placed by progress; last, the goal."""
        for lap in count(max(0, int(since / self.length) - 1)):
            for event in self.model.events:
                place = lap * self.length + event.place
                if place < self.total - self.hair:
                    yield replace(event, place=place)
            if not self.model.events or (lap + 1) * self.length >= self.total:
                yield self.goal
                return

    def stretch(self, progress: float) -> tuple[float, Event]:
        """Where the stretch that holds `progress` begins, and the event that ends it."""
        begin = 0.0
        for event in self.events(progress):
            if event.place > progress + 0.1 * self.hair:
                return begin, event
            begin = event.place if event is not self.goal else begin
        return begin, self.goal

    def essential(self, progress: float) -> float:
        """The progress just short of the first essential event at or after `progress`."""
        if not any(event.essential for event in self.model.events):
            return self.total - self.hair
        ahead = (e.place for e in self.events(progress) if e.essential and e.place >= progress)
        return next(ahead) - self.hair
