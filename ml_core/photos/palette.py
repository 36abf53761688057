"""The colours of good photos. A backbone has learned to see past colour; an inspector must not."""

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from ml_core.photos.backbone import Grid

DARK = 0.25  # times the photo's mean level: in a shadow, colour is mostly noise
LIGHTNESS = 0.25  # its weight beside the two of hue, as light falls unevenly
STEP = 0.03  # colours closer than this are kept once


def colours_of(pixels: np.ndarray, grid: Grid) -> np.ndarray:
    """(patch, 3): red and blue against green, and lightness, as log ratios free of exposure."""
    means = np.asarray(Image.fromarray(pixels).resize(grid[::-1], Image.Resampling.BOX), np.float32)
    logs = np.log((means.reshape(-1, 3) + 1) / (means.mean() + 1) + DARK)
    red, green, blue = logs.T
    return np.column_stack([red - green, blue - green, LIGHTNESS * logs.mean(axis=1)])


def palette_of(colours: np.ndarray) -> np.ndarray:
    """The different ones among (..., 3)."""
    return np.unique(np.round(colours.reshape(-1, 3) / STEP), axis=0) * STEP


def blends_of(colours: np.ndarray) -> np.ndarray:
    """From (photo, patch, 3), the colours of a patch that lies across two of its neighbours."""
    shares = np.reshape([0.25, 0.5, 0.75], (-1, 1, 1, 1))
    return (shares * colours[:, 1:] + (1 - shares) * colours[:, :-1]).reshape(-1, 3)


def tints(colours: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """(...) of (..., 3): how far each is from the nearest in the palette."""
    return KDTree(palette).query(colours)[0]
