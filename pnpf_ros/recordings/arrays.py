"""Demonstrations from NumPy's `.npy` and `.npz` files. Pickles are never loaded."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pnpf_ros.core.errors import DemonstrationError
from pnpf_ros.recordings.joints import natural_order
from pnpf_ros.recordings.layout import find_layout
from pnpf_ros.recordings.names import TIME_NAMES, parse_name
from pnpf_ros.recordings.options import ReadSettings, choose
from pnpf_ros.recordings.samples import Samples, check_count, refusing_damage
from pnpf_ros.recordings.units import to_samples
from pnpf_ros.skill.demonstration import MAX_DIMENSIONS

MAX_BYTES = 2 << 30  # of an .npz, unpacked, which is all in memory at once


def read_arrays(path: Path, settings: ReadSettings) -> Iterator[Samples]:
    """Yield each `(N, d)` table in the file: leading axes count demonstrations."""
    with path.open("rb") as stream, refusing_damage():
        magic = stream.read(6)
        if not magic.startswith((b"\x93NUMPY", b"PK")):
            raise DemonstrationError("is no NumPy file (and a pickle is never loaded)")
        try:
            if magic.startswith(b"PK"):
                with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
                    tables = _unpack(archive, settings.topic)
                settings = replace(settings, topic="")
            else:
                tables = [("", np.load(path, mmap_mode="r", allow_pickle=False), None)]
        except ValueError as error:
            if "object" not in str(error).lower():
                raise
            raise DemonstrationError(
                "holds pickled Python objects, which are never loaded; "
                "save one plain array for each demonstration"
            ) from error
    for key, array, times in tables:
        yield from _split(key, array, times, settings)


def _unpack(archive: Any, topic: str) -> list[tuple[str, Any, Any]]:
    """List the name, values and times of each table of an `.npz`."""
    if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
        raise DemonstrationError(f"unpacks to more than {MAX_BYTES >> 30} GB, the limit")
    check_count(demonstrations=(len(archive.files) + 1) // 2)  # each may have its times beside it
    arrays = {key: np.asarray(archive[key]) for key in sorted(archive.files, key=natural_order)}
    clock = next((k for k in arrays if parse_name(k).name in (*TIME_NAMES, "times")), None)
    tables = [k for k, a in arrays.items() if k != clock and (a.ndim > 1 or a.dtype.names)]
    if not tables:  # an array for each column
        columns = {key: array for key, array in arrays.items() if array.ndim == 1}
        if len({len(array) for array in columns.values()}) != 1:
            raise DemonstrationError("holds neither a table nor columns of one length")
        fields = [(key, array.dtype) for key, array in columns.items()]
        return [("", np.rec.fromarrays(list(columns.values()), dtype=fields), None)]
    if topic or len({key.rstrip("0123456789") for key in tables}) > 1:  # not demo_1, demo_2, ...
        tables = [choose("array", tables, topic)]
    return [(key, arrays[key], arrays.get(clock or "")) for key in tables]


def _split(key: str, array: Any, times: Any, settings: ReadSettings) -> Iterator[Samples]:
    header = [name for name in array.dtype.names or () if array.dtype[name].kind in "fiu"]
    if header:
        check_count(array.size)
        array = np.stack([array[name] for name in header], axis=-1)
    if array.dtype.kind not in "fiu" or array.ndim < 2 or not array.size:
        raise DemonstrationError(f"holds {array.dtype} {array.shape}, not (N, d) real numbers")
    *_, count, width = array.shape
    if width > 2 * MAX_DIMENSIONS:
        raise DemonstrationError(f"has shape {array.shape}, but samples must be rows: (N, d)")
    check_count(array.size // width, array.size // (count * width))
    stack = array.reshape(-1, count, width)
    beside = times is not None and not settings.dt
    layout = find_layout(header, ["0"] * width, replace(settings, dt=1.0) if beside else settings)
    if beside:
        if times.dtype.kind not in "fiu" or times.shape not in ((count,), array.shape[:-1]):
            raise DemonstrationError(f"its times have shape {times.shape}, {key} {array.shape}")
        column = np.broadcast_to(times, array.shape[:-1]).reshape(-1, count, 1)
        stack = np.concatenate([stack, column], axis=-1)
        layout = layout._replace(columns=[*layout.columns, parse_name("time")], clocks=(width,))
    for index, table in enumerate(stack):
        part = f"{key}[{index}]" if len(stack) > 1 else key
        numbers = table[:, [*layout.state, *layout.clocks]]
        yield to_samples(numbers, layout, settings, np.arange(count), "row", part)
