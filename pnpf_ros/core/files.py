"""Reading a file of settings, and writing a file so that a crash never leaves a part of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pnpf_ros.core.errors import PnpfError, SettingError

MAX_YAML_BYTES = 100_000  # far above any file of settings, and still parsed within a second


def read_yaml(path: str | os.PathLike[str], what: str) -> Any:
    """The content of a YAML file. `what` names it in an error."""
    import yaml  # most programs read none

    try:
        with open(os.path.expanduser(path), "rb") as stream:
            text = stream.read(MAX_YAML_BYTES + 1)
        if len(text) > MAX_YAML_BYTES:
            raise ValueError(f"it is larger than {MAX_YAML_BYTES} bytes")
        return yaml.safe_load(text)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise SettingError(f"cannot use {what} {path}: {error}") from error


@contextmanager
def write_atomically(path: str | os.PathLike[str], *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes appear at `path` all at once, if the block ends well."""
    target = Path(os.path.expanduser(path))
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("xb") as stream:
            try:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                (os.replace if overwrite else os.link)(partial, target)
            finally:
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise PnpfError(f"cannot write {target}: {error.strerror}") from error
