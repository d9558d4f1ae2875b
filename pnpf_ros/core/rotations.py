"""Quaternions (xyzw, as in ROS), rotation vectors and poses, on components (see `ops`).

SciPy's `Rotation` serves off-line code. These exist because a control tick cannot afford its
overhead, nor a node its import time. For an `(N, 4)` array `q`, pass `q.T` and `MANY`.
"""

from pnpf_ros.core.arrays import Vector
from pnpf_ros.core.ops import ONE, Ops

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


def log(q: Vector, ops: Ops = ONE) -> Vector:
    """Rotation vector (3,) in radians, the short way round. `q` may have any sign and length."""
    x, y, z, w = q
    sine = ops.sqrt(x * x + y * y + z * z) + _TINY
    gain = ops.atan2(sine, abs(w)) / sine * (4.0 * (w >= 0.0) - 2.0)
    return (gain * x, gain * y, gain * z)


def exp(r: Vector, ops: Ops = ONE) -> Vector:
    """Unit quaternion (4,) of a rotation vector in radians."""
    x, y, z = r
    angle = ops.sqrt(x * x + y * y + z * z) + _TINY
    gain = ops.sin(0.5 * angle) / angle
    return (gain * x, gain * y, gain * z, ops.cos(0.5 * angle))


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
