"""Where a UR arm's tool is, and which joint speeds move it. Everything is in the frame `base`."""

import math

import numpy as np

from pnpf_ros.arm.settings import ArmSettings
from pnpf_ros.arm.ur import UR_MODELS, UrModel, joint_names
from pnpf_ros.core.arrays import Array, Vector
from pnpf_ros.core.errors import SettingError
from pnpf_ros.core.files import read_yaml
from pnpf_ros.core.rotations import IDENTITY_POSE, compose, conjugate, exp, log, multiply

NEAR_SINGULAR = 0.3  # the `freedom` below which damping sets in
DAMPING = 0.1  # at a singularity; with less, a lagging arm chatters when it is stretched out
HOME = (0.0, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0.0)  # elbow up, tool down
SOLVED = 1e-4  # m and rad of error at which `inverse` ends; a UR repeats to 0.1 mm
SEARCH_DAMPING, SEARCH_STEP = 0.01, 0.5  # the second in rad: no step jumps to another posture
_LINKS = ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")
_EYE = np.eye(6)


class Kinematics:
    """The chain from `base` to the tool centre point. Joints are (6,) radians in command order."""

    def __init__(self, arm: ArmSettings | None = None) -> None:
        self.arm = arm = arm or ArmSettings()
        self.ur = UR_MODELS[arm.ur_type]
        self.joint_names = joint_names(arm.tf_prefix)
        rows = _calibrated(arm.calibration) if arm.calibration else _nominal(self.ur)
        self._origins = [_origin(*row) for row in rows]
        self._T_tool0_tcp = (*arm.tool_offset[:3], *exp(arm.tool_offset[3:]))

    def frames(self, joints: Vector) -> list[Vector]:
        """The poses (7,) of the six links, each turning about its own z, and last of the tool."""
        pose: Vector = IDENTITY_POSE
        poses = []
        for (x, y, z, a, b, c, w), angle in zip(self._origins, joints, strict=True):
            sin, cos = math.sin(0.5 * angle), math.cos(0.5 * angle)
            turned = (a * cos + b * sin, b * cos - a * sin, c * cos + w * sin, w * cos - c * sin)
            pose = compose(pose, (x, y, z, *turned))
            poses.append(pose)
        poses.append(compose(pose, self._T_tool0_tcp))
        return poses

    def pose(self, joints: Vector) -> Vector:
        """`T_base_tool` (7,): metres, then a quaternion xyzw."""
        return self.frames(joints)[-1]

    def pose_and_jacobian(self, joints: Vector) -> tuple[Vector, Array]:
        """The pose, and the matrix (6, 6) from joint speeds to the tool's twist, linear first."""
        *links, tool = self.frames(joints)
        tx, ty, tz = tool[:3]
        columns: list[float] = []
        for x, y, z, a, b, c, w in links:
            ux, uy, uz = 2.0 * (a * c + b * w), 2.0 * (b * c - a * w), 1.0 - 2.0 * (a * a + b * b)
            x, y, z = tx - x, ty - y, tz - z
            columns += (uy * z - uz * y, uz * x - ux * z, ux * y - uy * x, ux, uy, uz)
        return tool, np.array(columns).reshape(6, 6).T

    def inverse(self, target: Vector, seed: Vector, iterations: int = 60) -> Array | None:
        """The joints near `seed` that put the tool at `target` (7,), or None if none are found."""
        joints = np.array(seed, dtype=float)
        for _ in range(iterations):
            pose, jacobian = self.pose_and_jacobian(joints.tolist())
            error = pose_error(target, pose)
            if math.hypot(*error) < SOLVED:
                return joints
            change = _damped(jacobian, error, SEARCH_DAMPING)
            joints += change / max(1.0, math.hypot(*change) / SEARCH_STEP)
        return None

    def posture(self, joints: Vector) -> tuple[float, float, float]:
        """For shoulder, elbow and wrist, a number that changes sign at its singularity."""
        _, lift, elbow, wrist_1, wrist_2, _ = joints
        ur = self.ur
        out = ur.a2 * math.cos(lift) + ur.a3 * math.cos(lift + elbow)
        out += ur.d5 * math.sin(lift + elbow + wrist_1)
        return out / ur.a2, math.sin(elbow), math.sin(wrist_2)

    def freedom(self, joints: Vector) -> float:
        """How far the arm is from its nearest singularity: 0 at one, and at most 1."""
        return min(map(abs, self.posture(joints)))

    def joint_speeds(self, joints: Vector, jacobian: Array, twist: Vector) -> Array:
        """Joint speeds (6,) in rad/s for a twist (6,): exact, but damped near a singularity."""
        closeness = 1.0 - (self.freedom(joints) / NEAR_SINGULAR) ** 2
        if closeness <= 0.0:
            return np.linalg.solve(jacobian, np.array(twist))
        return _damped(jacobian, twist, DAMPING * closeness)


def _damped(jacobian: Array, twist: Vector, damping: float) -> Array:
    normal = jacobian.dot(jacobian.T) + damping * damping * _EYE
    return np.linalg.solve(normal, np.array(twist)).dot(jacobian)


def pose_error(target: Vector, pose: Vector) -> Vector:
    """The twist (6,) that takes `pose` to `target` in one second."""
    turn = log(multiply(target[3:], conjugate(pose[3:])))
    return (target[0] - pose[0], target[1] - pose[1], target[2] - pose[2], *turn)


def pose_distance(a: Vector, b: Vector) -> tuple[float, float]:
    """How far apart two poses (7,) are, in metres and in radians."""
    error = pose_error(a, b)
    return math.hypot(*error[:3]), math.hypot(*error[3:])


def _origin(x: float, y: float, z: float, roll: float, pitch: float, yaw: float) -> Vector:
    return (x, y, z, *multiply(exp((0, 0, yaw)), multiply(exp((0, pitch, 0)), exp((roll, 0, 0)))))


def _nominal(ur: UrModel) -> list[Vector]:
    quarter = math.pi / 2
    return [
        (0.0, 0.0, ur.d1, 0.0, 0.0, 0.0),
        (0.0, 0.0, 0.0, quarter, 0.0, 0.0),
        (ur.a2, 0.0, 0.0, 0.0, 0.0, 0.0),
        (ur.a3, 0.0, ur.d4, 0.0, 0.0, 0.0),
        (0.0, -ur.d5, 0.0, quarter, 0.0, 0.0),
        (0.0, ur.d6, 0.0, -quarter, 0.0, 0.0),
    ]


def _calibrated(path: str) -> list[Vector]:
    content = read_yaml(path, "ur_calibration's file")
    try:
        links = content["kinematics"]
        keys = ("x", "y", "z", "roll", "pitch", "yaw")
        rows: list[Vector] = [[float(links[link][key]) for key in keys] for link in _LINKS]
    except KeyError as error:
        raise SettingError(f"calibration file {path} has no entry {error}") from error
    except (TypeError, ValueError) as error:
        raise SettingError(
            f"{path} lacks the table of numbers that ur_calibration writes"
        ) from error
    if not np.isfinite(rows).all():
        raise SettingError(f"calibration file {path} holds a number that is not finite")
    return rows
