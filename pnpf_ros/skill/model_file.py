"""The model file: a NumPy `.npz` archive of plain arrays and one JSON header. No pickle."""

import dataclasses
import json
import math
import os
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from pnpf_ros.core.errors import ModelFileError, SettingError
from pnpf_ros.core.files import write_atomically
from pnpf_ros.core.settings import SPACES
from pnpf_ros.skill.train_settings import TrainSettings

FORMAT = "pnpf_ros model"
VERSION = 1
MAX_BYTES = 512 * 2**20  # unpacked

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
# What zipfile, NumPy and json raise on bytes that are not what they should be.
_DAMAGE = (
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
        with Path(path).expanduser().open("rb") as stream:
            if stream.read(2) != b"PK":
                raise ModelFileError(f"{path} is not a pnpf_ros model: it is no .npz archive")
            with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
                return _unpack(archive, path)
    except OSError as error:
        raise ModelFileError(f"cannot read the model {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise ModelFileError(f"{path} is damaged: {error}") from error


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
    sound = {
        "space": parts["space"] in SPACES and (parts["space"] != "pose" or sizes["d"] == 7),
        "joint names": len(parts["joint_names"]) in (0, sizes["d"]),
        "scale": all(0 < parts[name] < math.inf for name in ("lever", "scale", "radius")),
        "path": sizes["V"] == sizes["K"] + 1 > 1
        and np.diff(parts["points"], axis=0).any(axis=1).all(),
        "timing": (parts["paces"] > 0).all()
        and (parts["spreads"] > 0).all()
        and (parts["pauses"] >= 0).all(),
        "stops": (np.diff(stops) > 0).all(),
        "fields": 0 <= parts["nominal_units"] <= sizes["H"],
    }
    for name, holds in sound.items():
        if not holds:
            raise ValueError(f"impossible {name}")
