"""`train`: from demonstrations to a model that has been seen to do its task."""

import statistics
from collections.abc import Callable
from typing import Any

from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import TrainingError, require
from pnpf_ros.policy.method import method_of
from pnpf_ros.skill.demonstration import Demonstration
from pnpf_ros.skill.model import Model
from pnpf_ros.skill.train_settings import TrainSettings
from pnpf_ros.training.align import align
from pnpf_ros.training.curves import size_of
from pnpf_ros.training.inputs import flatten, gather
from pnpf_ros.training.laps import cut_laps
from pnpf_ros.training.routes import check_one_route
from pnpf_ros.training.strokes import Stroke, make_stroke
from pnpf_ros.training.verify import verify

# The share of the work that is done when each stage begins and ends.
STAGES = {
    "cleaning": (0.0, 0.05),
    "aligning": (0.05, 0.15),
    "generating": (0.15, 0.45),
    "fitting": (0.45, 0.93),
    "checking": (0.93, 1.0),
}
MAX_LENGTH = 200  # times the size of a task or a lap: more would make its cells too coarse
EXPECTED_LAPS = 20  # a periodic recording keeps its detail for this many times as many samples
SMALL_LAP = 0.7  # of the recording's size: a smaller lap was cleaned too coarsely, so is done again


def train(
    demonstrations: Any,
    space: str | None = None,
    dt: float | None = None,
    *,
    progress: Callable[[float, str], None] | None = None,
    **settings: Any,
) -> Model:
    """Learn a task.

    Args:
        demonstrations: A list of `Demonstration`, or of (N, d) arrays of any lengths.
        space: For arrays: `"euclidean"`, `"pose"` (x, y, z in metres, quaternion xyzw) or
            `"joint"` (radians).
        dt: For arrays: seconds between rows.
        progress: Called often with the share done and the stage's name. It may raise, to cancel.
        settings: Those of `TrainSettings`, such as `periodic` and `seed`.

    Raises:
        DemonstrationError: One is malformed or motionless, or they do not go together.
        TrainingError: They take different routes, or the model fails its own task.
    """

    def stage(name: str) -> Callable[[float], None]:
        def report(share: float) -> None:
            if progress:
                progress(STAGES[name][0] * (1 - share) + STAGES[name][1] * share, name)

        report(0.0)
        return report

    chosen = TrainSettings.from_mapping(settings)
    demos = gather(demonstrations, space, dt)
    curves, lever, scale = flatten(demos)
    strokes = _strokes(demos, curves, scale, chosen.periodic, stage("cleaning"))
    if chosen.periodic:  # the task's size is that of a lap, without the way to it and back
        whole, scale = scale, statistics.median(size_of(lap.points) for lap in strokes)
        if scale < SMALL_LAP * whole:
            strokes = _strokes(demos, curves, scale, True, lambda _: None)
    longest = max(strokes, key=lambda stroke: stroke.length)
    if longest.length > MAX_LENGTH * scale:
        raise TrainingError(
            f"{longest.name} is {longest.length / scale:.0f} times as long as it is wide, and the "
            f"limit is {MAX_LENGTH}. If it repeats, train it as periodic."
        )
    stage("aligning")
    check_one_route(strokes, scale)
    alignment = align(strokes, scale)

    # Only now, so that bad input is refused without the wait for torch.
    require("torch", "train")
    from pnpf_ros.training.build import build

    model = build(demos, alignment, lever, scale, chosen, stage)
    report = stage("checking")
    if method_of(chosen).verified:
        verify(model)
    report(1.0)
    return model


def _strokes(
    demos: list[Demonstration],
    curves: list[Array],
    scale: float,
    periodic: bool,
    report: Callable[[float], None],
) -> list[Stroke]:
    strokes, laps = [], EXPECTED_LAPS if periodic else 1
    for demo, curve in zip(demos, curves, strict=True):
        strokes.append(make_stroke(demo.name, demo.times, curve, scale, laps))
        report(len(strokes) / len(demos))
    return cut_laps(strokes, scale, demos[0].space == "pose") if periodic else strokes
