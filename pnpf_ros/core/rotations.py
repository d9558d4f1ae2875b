"""Quaternions (xyzw, as in ROS), rotation vectors and poses, as plain floats.

SciPy's `Rotation` serves off-line code. These exist because a control tick cannot afford its
overhead, nor a node its import time. All but `log` and `exp` also take rows of components: `q.T`.
"""

import math

from pnpf_ros.core.arrays import Vector

IDENTITY_POSE = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
QUATERNION_TOLERANCE = 0.02  # on the norm: rounding in a file passes, other numbers do not
_TINY = 1e-30  # keeps 0/0 finite at the identity without a branch


def multiply(a: Vector, b: Vector) -> Vector:
    """Hamilton product: the rotation `b`, then `a`."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def conjugate(q: Vector) -> Vector:
    """The inverse of a unit quaternion."""
    x, y, z, w = q
    return (-x, -y, -z, w)


def log(q: Vector) -> Vector:
    """Rotation vector (3,) in radians, the short way round. `q` may have any sign and length."""
    x, y, z, w = q
    sine = math.hypot(x, y, z) + _TINY
    gain = math.copysign(2.0, w) * math.atan2(sine, abs(w)) / sine
    return (gain * x, gain * y, gain * z)


def exp(r: Vector) -> Vector:
    """Unit quaternion (4,) of a rotation vector in radians."""
    x, y, z = r
    angle = math.hypot(x, y, z) + _TINY
    gain = math.sin(0.5 * angle) / angle
    return (gain * x, gain * y, gain * z, math.cos(0.5 * angle))


def rotate(q: Vector, v: Vector) -> Vector:
    """Turn the vector `v` (3,) by the unit quaternion `q`."""
    x, y, z, w = q
    vx, vy, vz = v
    tx, ty, tz = 2.0 * (y * vz - z * vy), 2.0 * (z * vx - x * vz), 2.0 * (x * vy - y * vx)
    return (
        vx + w * tx + y * tz - z * ty,
        vy + w * ty + z * tx - x * tz,
        vz + w * tz + x * ty - y * tx,
    )


def compose(T_a_b: Vector, T_b_c: Vector) -> Vector:
    """`T_a_c`. A pose is (7,): x, y, z in metres, then a unit quaternion."""
    x, y, z = rotate(T_a_b[3:], T_b_c[:3])
    return (T_a_b[0] + x, T_a_b[1] + y, T_a_b[2] + z, *multiply(T_a_b[3:], T_b_c[3:]))


def invert(T_a_b: Vector) -> Vector:
    """`T_b_a`, as a pose (7,)."""
    q = conjugate(T_a_b[3:])
    x, y, z = rotate(q, T_a_b[:3])
    return (-x, -y, -z, *q)
