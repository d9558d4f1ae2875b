"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pnpf_ros.core.errors import PnpfError


@contextmanager
def write_atomically(path: str | os.PathLike[str], *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes appear at `path` all at once, if the block ends well."""
    target = Path(path).expanduser()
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
