"""The folder that the recorder fills: a file for each demonstration, none ever replaced."""

import re
from pathlib import Path

import numpy as np

from pnpf_ros.arm.ur import JOINTS
from pnpf_ros.core.arrays import Array
from pnpf_ros.core.errors import PnpfError
from pnpf_ros.recordings.outputs import POSE_COLUMNS, write_table

COLUMNS = ("t", *POSE_COLUMNS, *JOINTS)
MIN_MOTION = 0.005  # rad: no joint of an arm at rest moves this far
_NAME = re.compile(r"demo_(\d+)\.csv")


class Takes:
    """Saves demonstrations as `demo_001.csv` and so on. Discarded ones go to `discarded/`."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._aside = self.folder / "discarded"
        self._kept: list[Path] = []
        _make(self.folder)

    @property
    def count(self) -> int:
        """How many demonstrations the folder holds."""
        return len(_numbers(self.folder))

    def save(self, rows: Array, frame: str, *, discarded: bool = False) -> Path:
        """Write `rows` (N, 14), as in `COLUMNS`, with poses in `frame`. Refuses an arm at rest."""
        if len(rows) < 2 or np.ptp(rows[:, -6:], axis=0).max() < MIN_MOTION:
            raise PnpfError("the arm did not move, so nothing was saved")
        number = max([0, *_numbers(self.folder), *_numbers(self._aside)]) + 1
        path = _make(self._aside if discarded else self.folder) / f"demo_{number:03d}.csv"
        write_table(path, COLUMNS, rows, frame, overwrite=False)
        if not discarded:
            self._kept.append(path)
        return path

    def discard_last(self) -> Path:
        """Move the last demonstration that this object saved aside, and return its new path."""
        if not self._kept:
            raise PnpfError("nothing has been recorded since this launch, or all is discarded")
        target = _make(self._aside) / self._kept[-1].name
        if target.exists():
            raise PnpfError(f"{target} exists, so {self._kept[-1]} stays")
        try:
            return self._kept.pop().rename(target)
        except OSError as error:
            raise PnpfError(f"cannot move {error.filename}: {error.strerror}") from error


def _numbers(folder: Path) -> list[int]:
    return [int(found[1]) for path in folder.glob("*") if (found := _NAME.fullmatch(path.name))]


def _make(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PnpfError(f"cannot make the folder {folder}: {error.strerror}") from error
    return folder
