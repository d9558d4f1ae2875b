"""The model file: a NumPy `.npz` archive of plain arrays and one JSON header. No pickle."""

import dataclasses
import json
import os
import tokenize
import zipfile
import zlib
from typing import Any

import numpy as np

from pnpf_ros.core.errors import ModelFileError, SettingError
from pnpf_ros.core.files import write_atomically
from pnpf_ros.core.settings import SPACES
from pnpf_ros.skill.migrations import MIGRATIONS
from pnpf_ros.skill.train_settings import TrainSettings

FORMAT = "pnpf_ros model"
VERSION = 2
MAX_BYTES = 512 * 2**20  # unpacked
SCALES = (1e-12, 1e15)  # of a task, in its own unit: the weights are single precision
# Factors by which a stored size, and any other number, may differ from what the scale suggests.
# They are far past any real task, and keep every product in a control tick finite.
SIZE_RANGE, RANGE = 1e3, 1e12

_HEADER = {
    "space": str,
    "frame": str,
    "joint_names": tuple,
    "lever": float,
    "scale": float,
    "radius": float,
    "nominal_units": int,
}
# Axes with the same letter have the same length. V is K + 1.
_ARRAYS = {
    "points": "Vd",
    "paces": "K",
    "spreads": "K",
    "lanes": "Kdd",
    "stops": "S",
    "pauses": "S",
    "inner": "KdH",
    "bias": "KH",
    "slope": "Kd",
    "demonstrations": "MTd",
    "generated": "GTd",
}
_SHOWN = ("demonstrations", "generated")
# What zipfile, NumPy and json raise on bytes that are not what they should be.
_DAMAGE = (
    ArithmeticError,
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    KeyError,
    MemoryError,
    RuntimeError,
    SettingError,
    SyntaxError,
    TypeError,
    ValueError,
)


def write(path: str | os.PathLike[str], parts: dict[str, Any]) -> None:
    """Write the fields of a `Model`. The same fields give the same bytes."""
    header = {"format": FORMAT, "version": VERSION, **{name: parts[name] for name in _HEADER}}
    header["settings"] = dataclasses.asdict(parts["settings"])
    arrays = {"header": np.array(json.dumps(header)), **{name: parts[name] for name in _ARRAYS}}
    with write_atomically(path) as stream:
        np.savez_compressed(stream, **arrays)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read and check the fields of a `Model`."""
    try:
        with open(os.path.expanduser(path), "rb") as stream:
            if stream.read(2) != b"PK":
                raise ModelFileError(f"{path} is not a pnpf_ros model: it is no .npz archive")
            with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
                return _unpack(archive, path)
    except OSError as error:
        raise ModelFileError(f"cannot read the model {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise ModelFileError(f"{path} is damaged: {error}") from error


@np.errstate(over="raise", invalid="raise")
def _unpack(archive: Any, path: str | os.PathLike[str]) -> dict[str, Any]:
    size = sum(member.file_size for member in archive.zip.infolist())
    if size > MAX_BYTES:
        raise ModelFileError(f"{path} unpacks to {size >> 20} MB; the limit is {MAX_BYTES >> 20}")
    header = json.loads(str(archive["header"])) if "header" in archive.files else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ModelFileError(f"{path} is not a pnpf_ros model: it has no model header")
    if header["version"] > VERSION:
        raise ModelFileError(
            f"{path} has format version {header['version']}, from a newer pnpf_ros; "
            f"this one reads up to version {VERSION}. Upgrade pnpf_ros."
        )
    parts = {name: kind(header[name]) for name, kind in _HEADER.items()}
    parts["settings"] = TrainSettings.from_mapping(header["settings"])
    parts.update({name: np.asarray(archive[name]) for name in _ARRAYS})
    _check(parts)
    for version in range(header["version"], VERSION):
        parts = MIGRATIONS[version](parts)
    return parts


def _check(parts: dict[str, Any]) -> None:
    sizes: dict[str, int] = {}
    for name, axes in _ARRAYS.items():
        array = parts[name]
        shape = tuple(sizes.setdefault(a, n) for a, n in zip(axes, array.shape, strict=False))
        if array.ndim != len(axes) or array.shape != shape:
            raise ValueError(f"{name} has the wrong shape {array.shape}")
        if array.dtype.kind != ("i" if name == "stops" else "f") or not np.isfinite(array).all():
            raise ValueError(f"{name} does not hold finite numbers of the right type")
    stops = np.concatenate([[0], parts["stops"], [sizes["K"] + parts["settings"].periodic]])
    scale, points = parts["scale"], parts["points"]
    is_pose, lengths = parts["space"] == "pose", np.linalg.norm(np.diff(points, axis=0), axis=1)
    sound = {
        "space": parts["space"] in SPACES and (not is_pose or sizes["d"] == 7),
        "joint names": len(parts["joint_names"]) in (0, sizes["d"]),
        "scale": SCALES[0] <= scale <= SCALES[1]
        and _near([parts["radius"], lengths.sum()], scale, SIZE_RANGE)
        and _near(parts["lever"], 1.0, SIZE_RANGE),
        "path": sizes["V"] == sizes["K"] + 1 > 1 and _near(lengths, scale),
        "timing": _near(parts["paces"], scale) and all(0 <= s < RANGE for s in parts["pauses"]),
        "stops": (np.diff(stops) > 0).all(),
        "fields": 0 <= parts["nominal_units"] <= sizes["H"]
        and _near(parts["spreads"], scale)
        and all(abs(parts[name]).max(initial=0) < RANGE for name in ("lanes", "inner", "slope"))
        and abs(parts["bias"]).max(initial=0) < RANGE * max(scale, 1.0),
        "demonstrations": sizes["M"] * sizes["T"] > 0
        and all(abs(parts[n] - points[0]).max(initial=0) < RANGE * scale for n in _SHOWN),
        "orientation": not is_pose
        or _near(np.linalg.norm(points[:, 3:], axis=1), 2.0 * parts["lever"], 1.1),
    }
    for name, holds in sound.items():
        if not holds:
            raise ValueError(f"impossible {name}")


def _near(values: Any, typical: float, factor: float = RANGE) -> bool:
    return bool(typical / factor <= np.min(values) and np.max(values) <= typical * factor)
