"""The two ways in which numbers are passed."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Vector = Sequence[float]  # a few plain floats, on which NumPy's overhead would dominate
