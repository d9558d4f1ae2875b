"""Whether a task may begin where the arm stands, and the way to where it may."""

import math

from pnpf_ros.arm.limits import Arm
from pnpf_ros.arm.ur import STILL
from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.runtime.reach import ReachError, check_range, plan, trace
from pnpf_ros.runtime.settings import RunSettings
from pnpf_ros.runtime.task import Task

HOMING_SPEED, HOMING_JOINT_SPEED = 0.1, 0.5  # m/s and rad/s on a real arm
HOMING_GAIN = 3.0  # 1/s
HOMING_TOLERANCE = 0.002  # rad


def too_far(task: Task, arm: Arm, frame: Vector, settings: RunSettings) -> str:
    """Says how far the arm is from the nearest demonstrated start, if that is too far."""
    starts = [task.model.start.tolist(), *task.model.demonstrations[:, 0].tolist()]
    far, turned = settings.max_start_distance, settings.max_start_angle
    offsets = (task.offset(arm, frame, start) for start in starts)
    distance, angle = min(offsets, key=lambda offset: max(offset[0] / far, offset[1] / turned))
    if distance <= far and angle <= turned:
        return ""
    return (
        f"the arm is {distance:.3f} m and {angle:.2f} rad from where the demonstrations began "
        f"(allowed: {far:g} m, {turned:g} rad): call go_to_start, or guide it there"
    )


def check_start(
    task: Task, arm: Arm, frame: Vector, settings: RunSettings, workspace: Vector
) -> None:
    """Refuse a task that begins far from the arm, or that the arm cannot finish from there."""
    if far := too_far(task, arm, frame, settings):
        try:
            start_joints(task, arm, frame, workspace)
        except PnpfError as error:
            raise PnpfError(f"{far}; but {error}") from error
        raise PnpfError(far)
    traced = trace(task, frame, arm.joints, arm.pose[3:], workspace)
    try:
        check_range(task, traced)
    except ReachError as error:
        raise PnpfError(f"from here {error}: call go_to_start, which unwinds it") from error


def start_joints(task: Task, arm: Arm, frame: Vector, workspace: Vector) -> Vector:
    """The joints (6,) at the task's start, in the arm's posture, from which all is reachable."""
    try:
        return list(map(float, plan(task, frame, arm.joints, workspace).joints[0]))
    except ReachError as error:
        if task.fixed_frame is None:
            raise PnpfError(f"{error}. If a tag gives the frame, check the tag size") from error
        raise


def homing_speeds(arm: Arm, home: Vector, slowly: bool) -> tuple[Vector, bool]:
    """Joint speeds (6,) straight towards the joints `home`, and whether the arm is there."""
    speeds = [HOMING_GAIN * (goal - now) for goal, now in zip(home, arm.joints, strict=True)]
    fastest = max(map(abs, speeds))
    if fastest < HOMING_GAIN * HOMING_TOLERANCE:
        return STILL, True
    if not slowly:
        return speeds, False
    tool_speed = math.hypot(*arm.jacobian[:3].dot(speeds))
    excess = max(1.0, fastest / HOMING_JOINT_SPEED, tool_speed / HOMING_SPEED)
    return [speed / excess for speed in speeds], False
