"""From a table's numbers to samples in metres, radians and seconds.

A unit comes from the column's name or from an option. Otherwise the number must be SI, and one
that cannot be is refused.
"""

import math
from typing import Any

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import DemonstrationError
from pnpf_ros.recordings.layout import Layout
from pnpf_ros.recordings.options import ANGLES, LENGTHS, TIMES, ReadSettings, option
from pnpf_ros.recordings.samples import Samples, better_clock

# The largest values that pass as SI where no unit is given.
MAX_METRES = 5.0  # beyond any arm's reach
MAX_RADIANS = 2 * math.pi + 0.1  # a UR joint's range, and a little
MAX_PERIOD = 0.75  # s between rows: a row counter or milliseconds exceed it
_FACTORS = {"length_unit": LENGTHS, "angle_unit": ANGLES, "time_unit": TIMES}


def to_samples(
    numbers: Array, layout: Layout, settings: ReadSettings, places: Any, place: str, part: str = ""
) -> Samples:
    """Convert `numbers` (N, k): the layout's state columns, then its clocks."""
    width = len(layout.state)
    frame = layout.frame or settings.frame
    if settings.frame and frame != settings.frame:
        raise DemonstrationError(f"is in the frame {frame}, and has no way to {settings.frame}")
    states = np.array(numbers[:, :width], dtype=float)
    times = _times(numbers[:, width:], layout, settings)
    samples = Samples(times, states, layout.space, places, place, frame, layout.joint_names, part)

    def convert(columns: range, kind: str, limit: float) -> None:
        for i in columns:
            factor = _factor(layout, layout.state[i], kind, settings)
            if factor is None:
                large = np.isfinite(states[:, i]) & (abs(states[:, i]) > limit)
                samples.refuse(
                    large,
                    f"{layout.columns[layout.state[i]].name} is {states[large.argmax(), i]:.6g}, "
                    f"too large for {'radians' if kind == 'angle_unit' else 'metres'}; "
                    f"give {option(kind, '|'.join(_FACTORS[kind]))}",
                )
            states[:, i] *= factor or 1.0

    if layout.space == "joint":
        convert(range(width), "angle_unit", MAX_RADIANS)
    elif layout.space == "euclidean":
        convert(range(width), "length_unit", math.inf)
    else:
        convert(range(3), "length_unit", MAX_METRES)
        if len(layout.rotation) == 3:
            convert(range(3, 6), "angle_unit", MAX_RADIANS)
            samples.states = np.hstack([states[:, :3], _quaternions(states[:, 3:], layout)])
    return samples


def _quaternions(angles: Array, layout: Layout) -> Array:
    from scipy.spatial.transform import Rotation  # slow to import, and few files need it

    known = np.isfinite(angles).all(axis=1, keepdims=True)  # a NaN is reported with its place
    angles = np.where(known, angles, 0.0)
    if layout.rotation[0] == "rx":
        turns = Rotation.from_rotvec(angles)
    else:
        turns = Rotation.from_euler("xyz", angles)  # fixed axes, as in ROS
    return np.where(known, turns.as_quat(), np.nan)


def _factor(layout: Layout, index: int, kind: str, settings: ReadSettings) -> float | None:
    """The factor to SI, or None where neither the column nor an option gives a unit."""
    factors = _FACTORS[kind]
    column, given = layout.columns[index], getattr(settings, kind)
    if column.unit in factors:
        if given and given != column.unit:
            raise DemonstrationError(f"{column.name} is in {column.unit}, but {kind} is {given}")
        return factors[column.unit]
    if column.unit and not given and (kind, layout.space) != ("length_unit", "euclidean"):
        raise DemonstrationError(
            f"the unit {column.unit!r} of {column.name} is none of {', '.join(factors)}; "
            f"give {option(kind)}"
        )
    return factors.get(given)


def _times(clocks: Array, layout: Layout, settings: ReadSettings) -> Array:
    if not layout.clocks:
        return np.arange(len(clocks), dtype=np.float64) * settings.dt
    values = better_clock(clocks[:, 0], clocks[:, -1]).astype(float)
    finite = values[np.isfinite(values)]
    values -= finite[0] if len(finite) else 0.0
    column = layout.columns[layout.clocks[-1]]
    factor = _factor(layout, layout.clocks[-1], "time_unit", settings)
    if factor is None and column.name == "%time":
        factor = TIMES["ns"]
    steps = np.diff(finite)
    if factor is None and (steps > 0).any() and (step := np.median(steps[steps > 0])) > MAX_PERIOD:
        raise DemonstrationError(
            f"{column.name} rises by {step:.6g} a row, too much for seconds; give "
            f"{option('time_unit', '|'.join(TIMES))}, or the period with {option('dt')}"
        )
    return values * (factor or 1.0)
