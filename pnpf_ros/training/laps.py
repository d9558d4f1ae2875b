"""Cutting periodic recordings into closed laps that all begin at the same place."""

from dataclasses import replace

import numpy as np

from pnpf_ros.core.arrays import Array, arc_lengths
from pnpf_ros.core.errors import TrainingError
from pnpf_ros.training.curves import size_of, unit
from pnpf_ros.training.period import MAX_LAP_GAP, MEAN_LAP_GAP, find_period
from pnpf_ros.training.strokes import Stroke

# Lengths are shares of the task's scale.
SEARCH_STEP = 0.02  # coarse, as the search for the period compares every point with every other
MOST_SEARCH_STEPS = 1500  # which bounds that table to 18 MB
MAX_CLOSING_GAP = 0.2  # between a single lap's ends: closing more would change its shape
MOST_LAPS = 60  # shared between the recordings; more add nothing
LAP_LENGTH_TOLERANCE = 0.15  # share of the period by which a hand's laps differ
REFERENCE_POINTS = 200  # of the lap that the others are rolled to; even, so that it has halves
# Where a lap ends or begins is sought among this many places, far finer than the search's step.
END_CANDIDATES, START_CANDIDATES = 600, 200
START_REACH = 0.04  # share of a lap by which its start may differ from the best roll's


def cut_laps(strokes: list[Stroke], scale: float, is_pose: bool) -> list[Stroke]:
    """The whole laps in the strokes. What is left of a lap at either end is dropped."""
    most = max(1, MOST_LAPS // len(strokes))
    laps = [
        replace(lap, name=f"lap {number} of {stroke.name}")
        for stroke in strokes
        for number, lap in enumerate(_laps(stroke, scale, most), 1)
    ]
    reference = laps[0].evenly(REFERENCE_POINTS + 1)[:-1]
    # A full turn negates a quaternion, so such a lap is found at twice its length.
    undone = np.roll(reference, REFERENCE_POINTS // 2, axis=0)
    undone[:, 3:] *= -1
    if is_pose and np.linalg.norm(undone - reference, axis=1).mean() < MEAN_LAP_GAP * scale:
        raise TrainingError(
            f"in {strokes[0].name} the tool turns right round in each lap, which would wind up the "
            "wrist. Teach a lap that turns back, or train it as not periodic."
        )
    return [laps[0], *(_rolled(lap, reference) for lap in laps[1:])]


def _laps(stroke: Stroke, scale: float, most: int) -> list[Stroke]:
    curve = stroke.at(np.arange(0.0, stroke.length, SEARCH_STEP * scale)[:MOST_SEARCH_STEPS])
    found = find_period(curve)
    if found is None:
        stroke = _without_overlap(stroke, scale)
        gap = float(np.linalg.norm(stroke.points[-1] - stroke.points[0])) / scale
        if gap > MAX_CLOSING_GAP:
            raise TrainingError(
                f"{stroke.name} holds no whole lap: it does not repeat, and ends {gap:.0%} of its "
                "size away from its start. Record at least one lap, or train it as not periodic."
            )
        stroke = _carried_on(stroke, scale)
        return [_closed(stroke, 0.0, stroke.length)]
    start, period = SEARCH_STEP * scale * found.start, SEARCH_STEP * scale * found.lag
    scale = size_of(curve[found.start : found.start + found.lag])
    laps: list[Stroke] = []
    while len(laps) < most and start + (1 - LAP_LENGTH_TOLERANCE) * period < stroke.length:
        end = _nearest(stroke, start, start + period, LAP_LENGTH_TOLERANCE * period, scale)
        gap = float(np.linalg.norm(stroke.at(np.array(end)) - stroke.at(np.array(start)))) / scale
        if laps and gap > (MEAN_LAP_GAP / 2 if end == stroke.length else MAX_LAP_GAP):
            break
        laps.append(_closed(stroke, start, end))
        start = end
    return laps


def _without_overlap(stroke: Stroke, scale: float) -> Stroke:
    """One lap and a little more, cut where it passes its start again in its last fifth."""
    end = _nearest(stroke, 0.0, 0.9 * stroke.length, 0.1 * stroke.length, scale)
    arcs = _between(stroke, 0.0, end)
    return _part(stroke, arcs, stroke.at(arcs))


def _carried_on(stroke: Stroke, scale: float) -> Stroke:
    """A lap that ends just short of its start, continued straight until it is level with it."""
    before = stroke.length - SEARCH_STEP * scale
    heading = unit(stroke.points[-1] - stroke.at(np.array(before)))
    short = float((stroke.points[0] - stroke.points[-1]) @ heading)
    if short <= 0:
        return stroke
    seconds = stroke.clock[-1] - np.interp(before, stroke.arcs, stroke.clock)
    return Stroke(
        stroke.name,
        np.vstack([stroke.points, stroke.points[-1] + short * heading]),
        np.append(stroke.arcs, stroke.length + short),
        np.append(stroke.clock, stroke.clock[-1] + short * (seconds / (SEARCH_STEP * scale))),
        stroke.pauses,
    )


def _nearest(stroke: Stroke, like: float, around: float, reach: float, scale: float) -> float:
    """The arc near `around` where the stroke is at the same place and heading as at `like`."""
    arcs = np.linspace(around - reach, min(around + reach, stroke.length), END_CANDIDATES)
    at = np.append(like, arcs)
    headings = unit(stroke.at(at + SEARCH_STEP * scale) - stroke.at(at - SEARCH_STEP * scale))
    places = np.hstack([stroke.at(at) / scale, SEARCH_STEP * headings])
    return float(arcs[np.linalg.norm(places[1:] - places[0], axis=1).argmin()])


def _part(stroke: Stroke, arcs: Array, points: Array) -> Stroke:
    """The stroke from the first of `arcs` to the last, moved to `points`."""
    own = arc_lengths(points)
    clock = np.interp(arcs, stroke.arcs, stroke.clock)
    pauses = stroke.pauses[(stroke.pauses[:, 0] >= arcs[0]) & (stroke.pauses[:, 0] < arcs[-1])]
    pauses = np.column_stack([np.interp(pauses[:, 0], arcs, own), pauses[:, 1]])
    return Stroke(stroke.name, points, own, clock - clock[0], pauses)


def _between(stroke: Stroke, start: float, end: float) -> Array:
    return np.r_[start, stroke.arcs[(stroke.arcs > start) & (stroke.arcs < end)], end]


def _closed(stroke: Stroke, start: float, end: float) -> Stroke:
    """One lap, with the gap between its ends spread over all of it."""
    arcs = _between(stroke, start, end)
    points = stroke.at(arcs)
    shares = (arcs - start) / (end - start)
    return _part(stroke, arcs, points - np.outer(shares - 0.5, points[-1] - points[0]))


def _rolled(lap: Stroke, reference: Array) -> Stroke:
    """The closed lap, begun where `reference` (N, d) begins."""
    count = len(reference)
    curve = lap.evenly(count + 1)[:-1]
    rolls = np.array([np.roll(curve, -i, axis=0) for i in range(count)])
    costs = np.linalg.norm(rolls - reference, axis=2).sum(axis=1)
    arcs, clock = (np.append(x[:-1] + x[-1] * np.c_[:3], 3 * x[-1]) for x in (lap.arcs, lap.clock))
    pauses = np.vstack([lap.pauses + np.array([n * lap.length, 0.0]) for n in range(3)])
    points = np.vstack([lap.points[:-1]] * 2 + [lap.points])
    thrice = Stroke(lap.name, points, arcs, clock, pauses)
    around = lap.length * (0.5 + (int(np.argmin(costs)) / count + 0.5) % 1.0)
    arcs = around + lap.length * np.linspace(-START_REACH, START_REACH, START_CANDIDATES)
    start = float(arcs[np.linalg.norm(thrice.at(arcs) - reference[0], axis=1).argmin()])
    arcs = _between(thrice, start, start + lap.length)
    return _part(thrice, arcs, thrice.at(arcs))
