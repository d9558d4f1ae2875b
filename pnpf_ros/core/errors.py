"""The errors that a user can cause. All share one root."""

from importlib import import_module
from types import ModuleType


class PnpfError(Exception):
    """Bad input, a bad setting or a missing part. The message names the cause."""


class SettingError(PnpfError):
    """A setting is unknown, of the wrong type or out of bounds."""


class DemonstrationError(PnpfError):
    """A recording cannot be read, or is no usable demonstration."""


class ModelFileError(PnpfError):
    """A model file is damaged, foreign, too large or from a newer release."""


class TrainingError(PnpfError):
    """The demonstrations do not give a model that does its task."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, which `extra` brings, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        from pnpf_ros.core.installing import remedy  # only now, as it loads numpy

        how = remedy(module.partition(".")[0], extra)
        raise PnpfError(f"this needs {module}, which does not import ({error}). {how}") from error
