"""One sentence on a photo's heatmap: where to look, and for what."""

import numpy as np
from scipy import ndimage

from ml_core.language import gettext as _
from ml_core.results import FLAGGED, Prediction

SPOT_SHARE = 0.3  # of the highest value, for a patch to belong to the spot
SMALL, LARGE = 0.025, 0.12  # shares of the photo
LONG = 0.35  # of its height or width
TINT = 12  # levels of 255


def describe(prediction: Prediction, values: np.ndarray, pixels: np.ndarray) -> str:
    """`values` are on (row, column) patches, and `pixels` are (row, column, colour) bytes."""
    if prediction.verdict not in FLAGGED:
        return _("Nothing in this photo stands out enough to be flagged.")
    hot = values >= SPOT_SHARE * values.max()
    if hot.mean() > LARGE or values.max() <= 0:
        return _("Much of this photo is unlike the good ones; check the part and the camera.")
    spots, count = ndimage.label(hot, np.ones((3, 3)))
    peak = np.unravel_index(values.argmax(), values.shape)
    spot = spots == spots[peak]
    cells = np.argwhere(spot)
    reach = ((np.ptp(cells, axis=0) + 1) / values.shape).max()
    size = _("A small area") if spot.mean() <= SMALL else _("An area")
    words = {
        "size": _("A long area") if reach > LONG else size,
        "place": place(*((np.array(peak) + 0.5) / values.shape)),
        "look": _look(spot, pixels),
    }
    if count > 1:
        message = _("%(size)s %(place)s %(look)s, and there is more to check elsewhere.")
    else:
        message = _("%(size)s %(place)s %(look)s.")
    return message % words


def place(down: float, across: float) -> str:
    places = (
        (_("at the top left"), _("at the top"), _("at the top right")),
        (_("on the left"), _("in the middle"), _("on the right")),
        (_("at the bottom left"), _("at the bottom"), _("at the bottom right")),
    )
    return places[int(3 * down)][int(3 * across)]


def _look(spot: np.ndarray, pixels: np.ndarray) -> str:
    """A thin mark hardly moves a patch's mean, so its extremes are compared with those around."""
    grey = pixels.mean(axis=2)
    rows, columns = (
        np.arange(px) * cells // px for px, cells in zip(grey.shape, spot.shape, strict=True)
    )
    around = ndimage.binary_dilation(spot, np.ones((3, 3))) & ~spot
    inside, outside = (grey[mask[np.ix_(rows, columns)]] for mask in (spot, around))
    if inside.size and outside.size:
        low, high = np.percentile(inside, (1, 99)) - np.percentile(outside, (25, 75))
        if -low - max(high, 0) > TINT:
            return _("is darker than its surroundings, unlike the good photos")
        if high + min(low, 0) > TINT:
            return _("is lighter than its surroundings, unlike the good photos")
    return _("is unlike the good photos")
