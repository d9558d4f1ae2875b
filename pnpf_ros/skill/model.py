"""A trained PNPF: the nominal path cut into cells, and the fields' weights in each."""

import os
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from pnpf_ros.core.arrays import Array, arc_lengths
from pnpf_ros.core.spaces import FlatSpace, make_space
from pnpf_ros.skill import model_file
from pnpf_ros.skill.events import Event, Pause
from pnpf_ros.skill.field import Layer
from pnpf_ros.skill.train_settings import TrainSettings


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` returns and `load` reads. It holds no state of a run.

    Lengths are in the unit of points (see `spaces`), which have `d` numbers, as states have.
    The path has `K` cells.

    Attributes:
        space: `"euclidean"`, `"pose"` or `"joint"`.
        frame: The frame of the demonstrations, or empty.
        joint_names: The order of the joints in a state, or empty.
        settings: Those of the training, with its seed.
        lever: Metres that count as one radian, for poses.
        scale: The task's size: the diagonal of the box round the demonstrations' points.
        radius: How far from the path the fields were trained.
        nominal_units: How many of the hidden units belong to the nominal field.
        points: (K + 1, d) the nominal path.
        paces: (K,) its speed, a second.
        spreads: (K,) how far the demonstrations lie from it.
        lanes: (K, d, d) the start's offset, as a row, times this is how far to shift the path.
        stops: (S,) rising indices into `points` of the corners and pauses.
        pauses: (S,) seconds to wait at each stop.
        inner, bias, slope: (K, d, H), (K, H), (K, d) the hypernetwork's output for each cell.
        demonstrations: (M, T, d) the aligned demonstrations, as states.
        generated: (G, T, d) a sample of the generated trajectories, as states.
    """

    space: str
    frame: str
    joint_names: tuple[str, ...]
    settings: TrainSettings
    lever: float
    scale: float
    radius: float
    nominal_units: int
    points: Array
    paces: Array
    spreads: Array
    lanes: Array
    stops: Array
    pauses: Array
    inner: Array
    bias: Array
    slope: Array
    demonstrations: Array
    generated: Array

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file, atomically."""
        model_file.write(path, {field.name: getattr(self, field.name) for field in fields(self)})

    @property
    def periodic(self) -> bool:
        return self.settings.periodic

    @property
    def seed(self) -> int:
        return self.settings.seed

    @cached_property
    def geometry(self) -> FlatSpace:
        """The conversions between states and points."""
        return make_space(self.space, self.lever)

    @cached_property
    def arcs(self) -> Array:
        """(K + 1,) the length of the path up to each of `points`."""
        return arc_lengths(self.points)

    @cached_property
    def tangents(self) -> Array:
        """(K, d) the unit direction of each cell."""
        return np.diff(self.points, axis=0) / np.diff(self.arcs)[:, None]

    @cached_property
    def events(self) -> list[Event]:
        """The corners and pauses of one lap, in order."""
        pairs = zip(self.arcs[self.stops].tolist(), self.pauses.tolist(), strict=True)
        return [Pause(place, seconds) if seconds else Event(place) for place, seconds in pairs]

    @cached_property
    def funnels(self) -> Layer:
        """The nominal field's hidden layer in each cell."""
        return self._layer(slice(self.nominal_units))

    @cached_property
    def walls(self) -> Layer:
        """The safety field's hidden layer in each cell."""
        return self._layer(slice(self.nominal_units, None))

    def _layer(self, units: slice) -> Layer:
        return Layer(self.inner[..., units].astype(float), self.bias[:, None, units].astype(float))

    @cached_property
    def path(self) -> Array:
        """(K + 1, d) the nominal path, as states."""
        return self.geometry.states(self.points)

    @cached_property
    def times(self) -> Array:
        """(K + 1,) when the demonstrated motion leaves each state of `path`, in seconds."""
        seconds = np.append(0.0, np.diff(self.arcs) / self.paces)
        seconds[self.stops] += self.pauses
        return seconds.cumsum()

    @property
    def phases(self) -> Array:
        """(K + 1,) the phase of each state of `path`, from 1 to 0."""
        return 1.0 - self.arcs / self.arcs[-1]

    @property
    def duration(self) -> float:
        """Seconds that the task takes, or one lap of it, with its pauses."""
        return float(self.times[-1])

    @property
    def start(self) -> Array:
        return self.path[0].copy()

    @property
    def goal(self) -> Array:
        return self.path[-1].copy()

    @property
    def extent(self) -> float:
        """The diagonal of the box round the path, in the state's unit; for poses, in metres."""
        path = self.path[:, :3] if self.space == "pose" else self.path
        return float(np.linalg.norm(np.ptp(path, axis=0)))

    def __repr__(self) -> str:
        kind = "periodic " * self.periodic + self.space
        return f"<Model: {kind}, {self.duration:.1f} s, {len(self.demonstrations)} demonstrations>"


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model. A damaged, foreign or newer file raises `ModelFileError` with the reason."""
    return Model(**model_file.read(path))
