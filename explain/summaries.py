"""Many explanations as one: the mean magnitude of their SHAP values, by band, channel or region."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explain import likeness
from explain.signatures import Signature
from ml_core.photos.sentence import place
from ml_core.results import Kind
from ml_core.sound.features import BAND_EDGES_HZ
from ml_core.sound.sentence import band_words

Record = Mapping[str, Any]  # as `harken explain` writes it
THIRDS = 3  # of a photo, each way


def of(kind: str, records: Sequence[Record], fault: str | None = None) -> dict[str, Any]:
    """Of their scores. Where a version named the fault, of its own values instead."""
    own = [
        (record, record["faults"][fault]) for record in records if fault in record.get("faults", {})
    ]
    chosen = own or [(record, record) for record in records]
    means: dict[str, float] = defaultdict(float)
    for record, attribution in chosen:
        for name, size in _sizes(kind, record["rows"], np.abs(attribution["values"])).items():
            means[name] += size / len(chosen)
    total = sum(means.values()) or 1
    places = [{"name": name, "mean": mean, "share": mean / total} for name, mean in means.items()]
    if kind == Kind.SENSORS:
        places.sort(key=lambda each: -means[str(each["name"])])
    return {"count": len(chosen), "places": places, "most": max(means, key=means.__getitem__)}


def alike(first: Sequence[Signature], second: Sequence[Signature]) -> float:
    """The cosine of two groups' mean signatures."""
    points = likeness.vectors([*first, *second])
    one, other = (side.mean(axis=0) for side in np.split(points, [len(first)]))
    return float(one @ other / np.linalg.norm(one) / np.linalg.norm(other))


def _sizes(kind: str, rows: Sequence[Any], sizes: np.ndarray) -> dict[str, float]:
    if kind == Kind.PHOTO:
        down, across = (_thirds(length) for length in sizes.shape)
        return {
            place(*((np.array(cell) + 0.5) / THIRDS)): float(size)
            for cell, size in np.ndenumerate(down @ sizes @ across.T)
        }
    if kind == Kind.SOUND:
        rows = list(map(band_words, BAND_EDGES_HZ, BAND_EDGES_HZ[1:]))
    return dict(zip(rows, sizes.sum(axis=1).tolist(), strict=False))


def _thirds(length: int) -> np.ndarray:
    """(third, cell): how much of each cell lies in it, so that all are of one size."""
    return (
        np.repeat(np.eye(length), THIRDS, axis=0).reshape(THIRDS, length, length).sum(axis=1)
        / THIRDS
    )
