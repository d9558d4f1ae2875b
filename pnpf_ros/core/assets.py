"""Where the shipped `models/`, `config/` and `launch/` folders are, however we were installed."""

from pathlib import Path

from pnpf_ros.core.errors import PnpfError


def asset(*parts: str) -> Path:
    """The path of a shipped file or folder, such as `asset("models", "knotting.npz")`."""
    package = Path(__file__).resolve().parents[1]
    if (package.parent / "package.xml").is_file():  # a checkout, or colcon's link to one
        return package.parent.joinpath(*parts)
    for prefix in package.parents:  # pip and colcon both put them in PREFIX/share
        share = prefix / "share" / package.name
        if (share / "package.xml").is_file():
            return share.joinpath(*parts)
    raise PnpfError(f"no share/{package.name} folder lies above {package}; install it again")
