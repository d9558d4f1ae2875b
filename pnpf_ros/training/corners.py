"""Finding the corners and cusps of a path."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from pnpf_ros.core.arrays import Array

# A corner turns by at least these degrees within this share of the task's scale on either side.
# The short legs tell close corners apart, as in a small press; the long ones find blunt ones.
TURNS_AND_LEGS = ((80.0, 0.005), (50.0, 0.012))
# A fold is the share by which the chord across two legs is shorter than they are.
FOLD_CONTRAST = 2  # times the median fold within three legs: a tight arc folds all along
CUSP_FOLD = 0.6  # a turn of 133 degrees, which is a corner whatever lies near it


def find_corners(curve: Array, step: float) -> Array:
    """The corners' indices in `curve` (N, d), whose points lie `step` times the scale apart."""
    found = np.zeros(0, dtype=int)
    for degrees, length in TURNS_AND_LEGS:
        leg = max(2, round(length / step))
        peaks = _peaks(curve, leg, 1 - np.cos(np.radians(degrees / 2)))
        found = np.union1d(found, peaks[(abs(peaks[:, None] - found) > leg).all(axis=1)])
    return found


def _peaks(curve: Array, leg: int, least: float) -> Array:
    """Indices where the chord across two legs is shortest, and much shorter than nearby."""
    folds = np.zeros(len(curve))
    legs = 2 * leg * np.median(np.linalg.norm(np.diff(curve, axis=0), axis=1))
    folds[leg:-leg] = 1 - np.linalg.norm(curve[2 * leg :] - curve[: -2 * leg], axis=1) / legs
    nearby = median_filter(folds, 6 * leg + 1)
    sharp = (folds > least) & ((folds > FOLD_CONTRAST * nearby) | (folds > CUSP_FOLD))
    peaks = np.flatnonzero(sharp & (folds == maximum_filter1d(folds, 2 * leg + 1)))
    return peaks[np.diff(peaks, prepend=0) > leg]
