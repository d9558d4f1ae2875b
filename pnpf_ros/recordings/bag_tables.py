"""The numbers on one topic of a bag, as tables.

Decoding a message takes five times as long as reading it. A topic's messages mostly differ only
in their stamp and numbers, so one is decoded, and the like of it are cut at the same offsets.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pnpf_ros.core.arrays import Array
from pnpf_ros.recordings.bagfile import Bag

Label = tuple[str, ...]
STAMP = slice(4, 12)  # the bytes of a header's stamp, in ROS 1 and ROS 2 alike
MAX_SHAPES = 4  # kinds of message that are remembered at once: an arm's, a gripper's, and spare
_ROW_HEAD = [("n", "<i8"), ("received", "<i8"), ("s", "<i4"), ("ns", "<u4")]


def read_topic(
    bag: Bag, topic: str, extract: Callable[[Any], tuple[Label, Sequence[float]]]
) -> dict[tuple[Label, int], Array]:
    """Tabulate a topic.

    Args:
        extract: Gives a message's texts, and numbers that directly follow them in the message.

    Returns:
        For each label and count of numbers, rows of: the message's number from 1, the time of
        receipt and the stamp (0 without a header) in seconds, and the numbers.
    """
    tables: dict[tuple[Label, int], bytearray] = {}
    shapes: list[tuple[slice, bytes, slice, bytearray]] = []
    for number, (_, received, data) in enumerate(bag.raw([topic]), 1):
        for between, same, numbers, table in shapes:
            if data[between] == same and len(data) >= numbers.stop:
                table += struct.pack("<qq", number, received) + data[STAMP] + data[numbers]
                break
        else:
            message = bag.decode(topic, data)
            label, values = extract(message)
            stamp = message.header.stamp if hasattr(message, "header") else None
            packed = struct.pack(f"<{len(values)}d", *values)
            table = tables.setdefault((label, len(values)), bytearray())
            clock = (stamp.sec, stamp.nanosec) if stamp else (0, 0)
            table += struct.pack("<qqiI", number, received, *clock) + packed
            start = bytes(data).find(packed, STAMP.stop)
            if stamp and start > 0 and any(values):
                between, numbers = slice(STAMP.stop, start), slice(start, start + len(packed))
                shapes = [(between, data[between], numbers, table), *shapes][:MAX_SHAPES]
    return {key: _unpack(table, key[1]) for key, table in tables.items()}


def _unpack(table: bytearray, count: int) -> Array:
    rows = np.frombuffer(table, dtype=np.dtype([*_ROW_HEAD, ("x", "<f8", (count,))]))
    stamps = rows["s"] + rows["ns"] * 1e-9
    return np.column_stack([rows["n"], rows["received"] * 1e-9, stamps, rows["x"]])
