"""The magnetic tiles: with a defect to ten good photos, with none, and where the heatmap points."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from benchmarks import report
from benchmarks.photos import tiles
from benchmarks.photos.peer import Peer, logistic
from ml_core import model
from ml_core.costs import Costs
from ml_core.photos.model import PhotoModel
from ml_core.results import FLAGGED, Prediction

DRAWS = 3
OTHER_COSTS = (1, 3, 30)
HEADER = ["", "F1", "F1 of each draw", "defects caught", "false alarms", "AUC"]


def run(data: Path) -> None:
    photos = tiles.load(data)
    found: dict[str, list] = defaultdict(list)  # (score less its limit, truth) of each run
    gaps = []
    for draw, fold in np.ndindex(DRAWS, tiles.FOLDS):
        taught, tested = photos.training(fold, draw), np.flatnonzero(photos.folds == fold)
        fitted = _fit(photos, taught)
        maps = [_maps(fitted, photos, place) for place in tested]
        for miss in (fitted.costs.miss, *OTHER_COSTS):
            priced = fitted.priced(Costs(miss))
            margins = _margins([priced.judge("", each) for each in maps])
            found[f"Harken, miss cost {miss:g}"].append((margins, photos.faulty[tested]))
        if draw == 0:
            caught = tested[
                photos.faulty[tested] & (_margins([fitted.judge("", m) for m in maps]) > 0)
            ]
            gaps += [_gap(fitted, photos.examples[place].source, data) for place in caught]
            baseline = _fit(photos, taught[~photos.faulty[taught]])
            margins = _margins([baseline.judge("", _maps(baseline, photos, n)) for n in tested])
            found["Harken, good photos only"].append((margins, photos.faulty[tested]))
    report.table("Magnetic tiles at 1:10", HEADER, (_row(*each) for each in found.items()))
    report.table(
        f"The heatmap's peak, on the {len(gaps)} defects caught in the first draw",
        ["the defect's mask is", "share"],
        (
            [name, report.share([gap <= most for gap in gaps])]
            for name, most in (("in the peak's cell", 0.5), ("within a cell of its centre", 1.0))
        ),
    )
    header = ["defect", "flagged", "its name alone", "its name and another", "only wrong names"]
    report.table(
        "Five named defects, trained on all of the other folds", header, _named_rows(photos)
    )
    report.table("The plain peer, on the same draws", HEADER, _peer_rows(photos))


def _fit(photos: tiles.Tiles, places: np.ndarray) -> PhotoModel:
    return model.fit([photos.examples[n] for n in places], kind="photo", cache=tiles.CACHE)


def _maps(fitted: PhotoModel, photos: tiles.Tiles, place: int):
    """As `predict` makes them, but from the cache."""
    seen = photos.seen(place, fitted.detector.backbone)
    return fitted.detector.maps("", seen["features"], seen["colours"])


def _margins(predictions: list[Prediction]) -> np.ndarray:
    return np.array([each.score - each.threshold for each in predictions])


def _gap(fitted: PhotoModel, path: Path, data: Path) -> float:
    """From the centre of the highest cell to the mask, in cells, along the farther axis."""
    found = fitted.explain("", path)
    with Image.open(data / "magnetic-tile-masks" / path.parent.name / f"{path.stem}.png") as mask:
        marked = np.argwhere(np.asarray(mask.convert("L")) > 127) + 0.5
    row, column = np.unravel_index(found.values.argmax(), found.values.shape)
    cell = 2 * np.array([found.rows[0], found.columns[0]])
    offsets = np.abs(marked - (found.rows[row], found.columns[column])) / cell
    return float(offsets.max(axis=1).min(initial=np.inf))


def _named_rows(photos: tiles.Tiles) -> list[list[str]]:
    named = [replace(each, labels=(each.source.parent.name,)) for each in photos.examples]
    outcomes = defaultdict(list)
    for fold in range(tiles.FOLDS):
        fitted = _fit(replace(photos, examples=named), np.flatnonzero(photos.folds != fold))
        for place in np.flatnonzero(photos.folds == fold):
            (label,), found = named[place].labels, fitted.judge("", _maps(fitted, photos, place))
            right, count = label in found.faults, len(found.faults)
            outcomes[label].append(
                (
                    found.verdict in FLAGGED,
                    right and count == 1,
                    right and count > 1,
                    not right and count > 0,
                )
            )
    return [
        [label, *map(report.share, zip(*each, strict=True))]
        for label, each in sorted(outcomes.items())
    ]


def _peer_rows(photos: tiles.Tiles) -> list[list[str]]:
    peer = Peer()
    pooled = np.array([peer.cached(example.source) for example in photos.examples])
    found: dict[str, list] = defaultdict(list)
    for draw, fold in np.ndindex(DRAWS, tiles.FOLDS):
        taught, tested = photos.training(fold, draw), photos.folds == fold
        for c in (1, 0.001):
            regression = logistic(pooled[taught], photos.faulty[taught], c)
            margins = regression.decision_function(pooled[tested])
            found[f"weighted logistic, C {c}"].append((margins, photos.faulty[tested]))
        if draw == 0:
            good = pooled[taught[~photos.faulty[taught]]]
            limit = np.quantile(np.sort(cdist(good, good), axis=1)[:, 1], 0.99)
            margins = cdist(pooled[tested], good).min(axis=1) - limit
            found["nearest good photo"].append((margins, photos.faulty[tested]))
    return [_row(*each) for each in found.items()]


def _row(name: str, runs: list[tuple[np.ndarray, np.ndarray]]) -> list[str]:
    rates = np.array([tiles.rates(margins > 0, faulty) for margins, faulty in runs])
    f1, caught, false = rates.mean(axis=0)
    by_draw = ", ".join(f"{each:.3f}" for each in rates[:, 0].reshape(-1, tiles.FOLDS).mean(axis=1))
    auc = np.mean([roc_auc_score(faulty, margins) for margins, faulty in runs])
    return [name, f"{f1:.3f}", by_draw, f"{caught:.1%}", f"{false:.1%}", f"{auc:.3f}"]
