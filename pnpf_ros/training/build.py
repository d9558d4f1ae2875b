"""The stages of training, in order (figure 2A of the paper)."""

from collections.abc import Callable

import numpy as np

from pnpf_ros.core.arrays import arc_lengths
from pnpf_ros.core.spaces import make_space
from pnpf_ros.policy.method import method_of
from pnpf_ros.skill.demonstration import Demonstration
from pnpf_ros.skill.model import Model
from pnpf_ros.skill.train_settings import TrainSettings
from pnpf_ros.training import nominal, profiles
from pnpf_ros.training.align import Alignment
from pnpf_ros.training.fields import NOMINAL_UNITS, fit_fields, model_weights
from pnpf_ros.training.generator import Generator
from pnpf_ros.training.networks import one_thread
from pnpf_ros.training.targets import Sections, cell_axes, sample_targets, sections

GENERATED = 32  # trajectories in the region; the fields are fitted to as many demonstrations too
SHOWN = 12  # of them are stored, for pictures
RADIUS = 0.2  # of the trained region, as a share of the scale, or twice the spread if that is more


@one_thread()
def build(
    demos: list[Demonstration],
    alignment: Alignment,
    lever: float,
    scale: float,
    settings: TrainSettings,
    stage: Callable[[str], Callable[[float], None]],
) -> Model:
    """Fit the generator and the fields. `stage(name)` begins a stage, and gives its reporter."""
    rng = np.random.default_rng(settings.seed)
    method, periodic = method_of(settings), settings.periodic
    geometry = make_space(demos[0].space, lever)

    generator = Generator(alignment, scale, periodic, rng, stage("generating"))
    mix = generator.nominal_mix()
    t = nominal.fine_parameters(float(np.median([s.length for s in alignment.strokes])), scale)
    offset = generator.offsets(mix, t)[0]
    if not periodic:  # the goal is where the demonstrations end, whatever the generator's error
        offset -= np.outer(t**4, offset[-1])
    pauses = alignment.pauses()[: None if method.events else 0]
    curve = alignment.mean(t) + offset
    path = nominal.cut(curve, pauses, len(alignment.strokes), scale, periodic, method.events)
    points = geometry.points(geometry.states(path.points))

    report = stage("fitting")
    aligned = alignment.curves(path.t)
    offsets = generator.offsets(generator.sample(GENERATED), path.t) - generator.offsets(
        mix, path.t
    )
    generated = points + offsets
    spreads = profiles.spreads(aligned - points, scale)
    radius = max(RADIUS, 2 * spreads.max() / scale)
    axes, arcs = cell_axes(points), arc_lengths(points)
    safe = np.concatenate([0.0 * points[None], offsets, aligned - points])
    region = sections(safe / scale, axes, np.diff(arcs) / scale)
    fitted = Sections(*(part[:, : 1 + 2 * GENERATED] for part in region))
    fitted = fitted._replace(slopes=fitted.slopes * method.funnels)
    margin = settings.margin + method.margin
    targets = sample_targets(fitted, radius, margin, rng)
    phases = 1 - (arcs[1:] + arcs[:-1]) / (2 * arcs[-1])
    fields = fit_fields(fitted, targets, phases, margin, settings, rng, report)

    shown = np.linspace(0, len(axes), 1 + min(len(axes), max(200, len(axes) // 4))).astype(int)
    return Model(
        space=demos[0].space,
        frame=max(demo.frame for demo in demos),
        joint_names=max(demo.joint_names for demo in demos),
        settings=settings,
        lever=lever,
        scale=scale,
        radius=radius * scale,
        nominal_units=NOMINAL_UNITS,
        points=points,
        paces=profiles.paces(path, alignment.clock(path.t), scale, periodic),
        spreads=spreads,
        lanes=profiles.lanes(path, aligned - points, scale) * (not periodic),
        stops=path.stops,
        pauses=path.pauses,
        **model_weights(fields, region, axes, margin, scale),
        demonstrations=geometry.states(aligned[:, shown]),
        generated=geometry.states(generated[:SHOWN, shown]),
    )
