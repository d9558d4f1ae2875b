"""Writing a launch's topics to a rosbag2, with the files that a replay needs beside them."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from pnpf_ros.core.errors import PnpfError, require
from pnpf_ros.core.files import write_atomically
from pnpf_ros.recordings.bagfile import typestore

# Bytes. The disk is asked for these in advance, so that the bag can be closed when it is full.
_ENDING_BYTES = 128 << 10  # the types, the summary and metadata.yaml
_CHUNK_BYTES = 2 << 20  # what rosbags holds back before it writes, with its index
_RESERVE_STEP = 32 << 10  # of messages, until it is asked again
_RECORD_BYTES = 64  # of each message's record and index
_INDEX_SHARE = 1000  # of messages for each byte of the summary's index, at least


def attachment(bag: Path, entry: dict[str, Any], kind: str) -> Path:
    """Where a bag keeps the `model` or `calibration` of the run that a journal entry begins."""
    return bag / f"{kind}_{int(entry['n'])}{'.npz' if kind == 'model' else '.yaml'}"


class BagWriter:
    """A new mcap bag. It can be read once it is closed, also after `write` has refused."""

    def __init__(self, folder: str | Path) -> None:
        rosbag2 = require("rosbags.rosbag2", "train")
        self.folder = Path(os.path.expanduser(folder)).absolute()
        self._connections: dict[str, Any] = {}
        self._times: dict[str, int] = {}
        self._written = self._covered = self._reserved = 0  # bytes: of messages, twice; of the file
        try:
            mcap, zstd = rosbag2.StoragePlugin.MCAP, rosbag2.CompressionFormat.ZSTD
            self._writer = rosbag2.Writer(self.folder, version=8, storage_plugin=mcap)
            self._writer.set_compression(rosbag2.CompressionMode.STORAGE, zstd)
            self._writer.open()
        except (rosbag2.WriterError, OSError) as error:
            raise PnpfError(f"cannot record a bag: {error}") from error
        self._file = self._writer.storage.bio
        try:
            self._reserve(0)
        except OSError as error:
            shutil.rmtree(self.folder)  # it is ours and empty, and would bar the next try
            raise self._fault(error) from error

    def write(self, topic: str, kind: str, time: int, data: bytes, latched: bool = False) -> None:
        """Add a serialized message of the type `kind`, received at `time` (ns)."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=typestore(), offered_qos_profiles=[_qos(latched)]
            )
        # A message that overtook a resent one is delivered after it, but has the earlier time.
        self._times[topic] = time = max(time, self._times.get(topic, 0) + 1)
        try:
            self._reserve(len(data) + _RECORD_BYTES)
            self._writer.write(self._connections[topic], time, data)
        except OSError as error:
            raise self._fault(error) from error

    def attach(self, line: str) -> str:
        """If a line of the journal begins a run, copy its files in, and return its model's path."""
        if '"call":"new"' not in line[:40]:
            return ""
        entry = json.loads(line)
        files = {"model": entry["model"], "calibration": entry["arguments"][0]["calibration"]}
        for kind, source in files.items():
            try:
                if source:
                    content = Path(os.path.expanduser(source)).read_bytes()
                    with write_atomically(attachment(self.folder, entry, kind)) as stream:
                        stream.write(content)
            except (OSError, PnpfError) as error:
                raise PnpfError(f"the bag lacks its {kind}: {error}") from error
        return str(entry["model"])

    def close(self) -> None:
        """Give back the room that was reserved, and end the bag in it."""
        try:
            self._file.truncate()
            self._writer.close()
        except OSError as error:
            raise self._fault(error) from error

    def _reserve(self, size: int) -> None:
        """Make sure that the file has room for a message of this size, and for the bag's end."""
        if self._written + size >= self._covered:
            covered = self._written + size + _RESERVE_STEP
            waiting = min(covered, _CHUNK_BYTES + size) + covered // _INDEX_SHARE
            end = max(self._file.tell() + waiting + _ENDING_BYTES, self._reserved + 1)
            os.posix_fallocate(self._file.fileno(), self._reserved, end - self._reserved)
            self._covered, self._reserved = covered, end
        self._written += size

    def _fault(self, error: OSError) -> PnpfError:
        return PnpfError(f"cannot write the bag {self.folder}: {error.strerror}")


def _qos(latched: bool) -> Any:
    """What `ros2 bag play` will offer."""
    q = require("rosbags.interfaces", "train")
    durability = q.QosDurability.TRANSIENT_LOCAL if latched else q.QosDurability.VOLATILE
    never = q.QosTime(0, 0)
    kept = (q.QosHistory.KEEP_LAST, 10, q.QosReliability.RELIABLE, durability)
    return q.Qos(*kept, never, never, q.QosLiveliness.AUTOMATIC, never, False)
