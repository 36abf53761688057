"""What the blamed mark on a photo looks like. Where it lies says little of its cause."""

import numpy as np
from PIL import Image, ImageFilter

from ml_core.results import Explanation

AROUND = 1 / 6  # of the photo's longest side: what is looked at on each side of the peak
SIDE_PX, SURROUNDINGS_PX = 64, 25  # of that, as it is looked at
THIN, COLOURED = 3.0, 0.3  # from which a mark is all line, or all colour


def look(explanation: Explanation) -> dict[str, float]:
    """How far it is a darker, brighter or coloured spot or line, beside what surrounds it."""
    blame = explanation.values.clip(0).astype(np.float32)
    if not blame.any():
        return {}
    photo = Image.fromarray(explanation.signal.values)
    heat = Image.fromarray(blame).resize(photo.size, Image.Resampling.BILINEAR)
    y, x = np.unravel_index(np.argmax(np.asarray(heat)), photo.size[::-1])
    reach = AROUND * max(photo.size)
    box = np.clip([x - reach, y - reach, x + reach, y + reach], 0, photo.size * 2)
    size = np.ceil((box[2:] - box[:2]) * SIDE_PX / (2 * reach)).astype(int).tolist()
    near, weight = (image.resize(size, box=tuple(box)) for image in (photo, heat))

    # A median keeps the part's own edges, and loses only what is small.
    change = np.asarray(near, float) - np.asarray(
        near.filter(ImageFilter.MedianFilter(SURROUNDINGS_PX))
    )
    strength = np.square(change).sum(axis=2) * np.asarray(weight).clip(0) ** 2
    mark = strength * (strength >= strength.max() / 10)
    if not mark.any():
        return {}
    colour = np.average(change.reshape(-1, 3), axis=0, weights=mark.ravel())
    coloured = min(np.ptp(colour) / (np.abs(colour).max() or 1) / COLOURED, 1) ** 2
    places = np.indices(mark.shape).reshape(2, -1)
    narrow, long = np.sqrt(np.linalg.eigvalsh(np.cov(places, aweights=mark.ravel(), ddof=0)) + 0.25)
    line = min((long / narrow - 1) / (THIN - 1), 1) ** 2
    ways = {"coloured": coloured, "darker" if colour.mean() < 0 else "brighter": 1 - coloured}
    return {
        f"{way} {shape}": share * part
        for way, share in ways.items()
        for shape, part in (("line", line), ("spot", 1 - line))
    }
