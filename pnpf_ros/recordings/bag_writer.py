"""Writing a launch's topics to a rosbag2, with the files that a replay needs beside them."""

import json
import shutil
from pathlib import Path
from typing import Any

from pnpf_ros.core.errors import PnpfError, require
from pnpf_ros.recordings.bagfile import typestore


def attachment(bag: Path, entry: dict[str, Any], kind: str) -> Path:
    """Where a bag keeps the `model` or `calibration` of the run that a journal entry begins."""
    return bag / f"{kind}_{int(entry['n'])}{'.npz' if kind == 'model' else '.yaml'}"


class BagWriter:
    """A new mcap bag. It can be read once it is closed."""

    def __init__(self, folder: str | Path) -> None:
        rosbag2 = require("rosbags.rosbag2", "train")
        self.folder = Path(folder).expanduser().absolute()
        self._connections: dict[str, Any] = {}
        self._times: dict[str, int] = {}
        try:
            self._writer = rosbag2.Writer(
                self.folder, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP
            )
            self._writer.set_compression(
                rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD
            )
            self._writer.open()
        except (rosbag2.WriterError, OSError) as error:
            raise PnpfError(f"cannot record a bag: {error}") from error

    def write(self, topic: str, kind: str, time: int, data: bytes, latched: bool = False) -> None:
        """Add a serialized message of the type `kind`, received at `time` (ns)."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=typestore(), offered_qos_profiles=[_qos(latched)]
            )
        # A message that overtook a resent one is delivered after it, but has the earlier time.
        self._times[topic] = time = max(time, self._times.get(topic, 0) + 1)
        self._writer.write(self._connections[topic], time, data)

    def attach(self, line: str) -> str:
        """If a line of the journal begins a run, copy its files in, and return its model's path."""
        if '"call":"new"' not in line[:40]:
            return ""
        entry = json.loads(line)
        files = {"model": entry["model"], "calibration": entry["arguments"][0]["calibration"]}
        for kind, source in files.items():
            try:
                if source:
                    shutil.copyfile(Path(source).expanduser(), attachment(self.folder, entry, kind))
            except OSError as error:
                raise PnpfError(f"the bag lacks its {kind}: {error}") from error
        return str(entry["model"])

    def close(self) -> None:
        self._writer.close()


def _qos(latched: bool) -> Any:
    """What `ros2 bag play` will offer."""
    q = require("rosbags.interfaces", "train")
    durability = q.QosDurability.TRANSIENT_LOCAL if latched else q.QosDurability.VOLATILE
    never = q.QosTime(0, 0)
    kept = (q.QosHistory.KEEP_LAST, 10, q.QosReliability.RELIABLE, durability)
    return q.Qos(*kept, never, never, q.QosLiveliness.AUTOMATIC, never, False)
