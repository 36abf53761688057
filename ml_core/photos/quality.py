"""What is wrong with a frame, as opposed to with the part in it."""

import numpy as np

from ml_core.language import gettext as _

JUDGED_PX = 256  # the longest side of the frames that the levels below are meant for
BLACK, WHITE = 12, 248  # levels of 255: a covered lens stays below one, and glare above the other
LOST_SHARE = 0.995  # not all of it, as a covered sensor still has hot pixels
FLAT_SPREAD, FLAT_RANGE = 1.2, 12  # levels: no more than a sensor's own noise


def problem(pixels: np.ndarray) -> str:
    """Why a frame of (row, column, colour) bytes shows no part, or "" if it may show one."""
    colours = np.ascontiguousarray(pixels.reshape(-1, 3).T)
    if np.mean(colours.max(axis=0) <= BLACK) >= LOST_SHARE:
        return _("the photo is black")
    if np.mean(colours.min(axis=0) >= WHITE) >= LOST_SHARE:
        return _("the photo is overexposed")
    # By the range too, so that one small mark on a plain part is still judged.
    if colours.std(axis=1).max() < FLAT_SPREAD and np.ptp(colours, axis=1).max() <= FLAT_RANGE:
        return _("the photo is blank")
    return ""
