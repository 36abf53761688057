"""SHAP values over a photo's patches, with the most similar good photo's patches for "usual"."""

import numpy as np

from ml_core import decision, shapley
from ml_core.costs import Costs
from ml_core.examples import INSTANT
from ml_core.photos import sentence
from ml_core.photos.detector import Maps, PhotoDetector
from ml_core.photos.reading import Photo
from ml_core.results import Explanation, Picture, Prediction

EVALUATIONS = 1200


def explain(
    photo: Photo,
    own: Maps,
    prediction: Prediction,
    detector: PhotoDetector,
    machine: str,
    costs: Costs,
    seed: int,
) -> Explanation:
    """The backbone runs once on each photo; a coalition takes each patch's features from one."""
    grid = detector.backbone.grid(photo.pixels)
    similar = detector.machines[machine].gallery.most_like(own.looks[0].mean(axis=0))
    good = similar.pixels()
    usual = detector.look(machine, good, grid)

    def mixed(coalitions: np.ndarray) -> Maps:
        kept = coalitions.reshape(len(coalitions), -1).astype(bool)
        # Only the mean of the looks is ever read, and that is one product.
        looks = (kept @ own.looks[0] + ~kept @ usual.looks[0]) / kept.shape[1]
        return Maps(
            np.where(kept, own.distances, usual.distances),
            np.where(kept, own.tints, usual.tints),
            looks[:, None],
            np.where(kept[..., None], own.cells, usual.cells),
        )

    def score(coalitions: np.ndarray) -> np.ndarray:
        return decision.scores(detector.score(machine, mixed(coalitions)), costs)

    def log_odds(coalitions: np.ndarray) -> dict[str, np.ndarray]:
        return detector.log_odds(machine, mixed(coalitions))

    base, values = shapley.attribute(score, grid, EVALUATIONS, seed, in_blocks=True)
    assert prediction.score is not None
    return Explanation(
        base,
        prediction.score,
        values,
        *_centres(grid, photo.size),
        summary=sentence.describe(prediction, values, photo.pixels),
        span=INSTANT,
        seed=seed,
        background=(similar.id,),
        signal=Picture(photo.pixels, *_centres(photo.pixels.shape, photo.size)),
        healthy=Picture(good, *_centres(good.shape, (similar.width, similar.height))),
        healthy_id=similar.id,
        faults=shapley.attribute_faults(
            log_odds, prediction.faults, grid, EVALUATIONS, seed, in_blocks=True
        ),
    )


def _centres(shape: tuple[int, ...], size: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Of the rows and the columns, in pixels of an original of that width and height."""
    (rows, columns), (width, height) = shape[:2], size
    return (np.arange(rows) + 0.5) * height / rows, (np.arange(columns) + 0.5) * width / columns
