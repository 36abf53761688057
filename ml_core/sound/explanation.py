"""Why a window got its score: SHAP over bands and time, two pictures and a sentence."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ml_core import shapley
from ml_core.results import Attribution, Explanation, Picture, Prediction
from ml_core.sound import stft
from ml_core.sound.features import (
    BAND_HZ,
    CELL_HZ,
    COLUMNS,
    Batch,
    Features,
    Profile,
    analyse,
    band_of,
    hear,
)
from ml_core.sound.healthy import Healthy
from ml_core.sound.reading import Window
from ml_core.sound.sentence import describe

GRID = (len(BAND_HZ), COLUMNS)
EIGHTHS = 8
# (eighth, column): how much of each column each eighth of a window covers
COVERS = np.eye(EIGHTHS).repeat(COLUMNS, axis=1).reshape(EIGHTHS, COLUMNS, EIGHTHS).mean(axis=2)
EVALUATIONS = 900
NETWORK_EVALUATIONS = 400  # each costs a pass through the network
PICTURE_ROWS, PICTURE_COLUMNS = 112, 160


def explain(
    window: Window,
    prediction: Prediction,
    score: Callable[[Batch], np.ndarray],
    naming: Callable[[Batch], dict[str, np.ndarray]],
    healthy: Healthy,
    *,
    mel_rows: int,
    seed: int,
) -> Explanation:
    assert prediction.score is not None
    typical = healthy.typical
    own, usual = hear(window), analyse(typical.samples[: len(window.samples)])
    mix = _mixer(own, usual, mel_rows)
    budget = NETWORK_EVALUATIONS if mel_rows else EVALUATIONS
    base, values = _attribute(lambda masks: score(mix(masks)), budget, seed)
    faults = _attribute_faults(lambda masks: naming(mix(masks)), prediction.faults, budget, seed)
    columns = _times(window.clock, COLUMNS)
    reference = healthy.reference(own.seconds, own.bandwidth_hz)
    start, end = typical.span
    return Explanation(
        base=base,
        output=prediction.score,
        values=values,
        rows=BAND_HZ,
        columns=columns,
        summary=describe(prediction, own, reference, values, columns),
        span=window.span,
        seed=seed,
        background=(typical.id,),
        signal=_picture(own, window.clock),
        healthy=_picture(usual, np.array([0, usual.seconds])),
        healthy_id=typical.id,
        healthy_span=(start, min(end, start + usual.seconds)),
        faults=faults,
    )


@dataclass(frozen=True)
class _Spans:
    """The stretches of time among which a cause is shared out."""

    covers: np.ndarray  # (span, column)
    brief: bool

    @classmethod
    def of(cls, game: shapley.Game) -> "_Spans":
        # Twelve columns halve into ones and twos, which would stripe a steady sound. Eighths halve
        # evenly, and each one's value is then spread over the columns that it covers.
        brief = shapley.is_brief(game, GRID)
        return cls(np.eye(COLUMNS) if brief else COVERS, brief)

    @property
    def shape(self) -> tuple[int, int]:
        return len(BAND_HZ), len(self.covers)

    def spread(self, values: np.ndarray) -> np.ndarray:
        return values @ (self.covers / self.covers.sum(axis=1, keepdims=True))


def _attribute(game: shapley.Game, budget: int, seed: int) -> tuple[float, np.ndarray]:
    spans = _Spans.of(game)
    base, values = shapley.attribute(
        lambda masks: game(masks @ spans.covers),
        spans.shape,
        budget,
        seed,
        columns_first=spans.brief,
    )
    return base, spans.spread(values)


def _attribute_faults(
    game: Callable[[np.ndarray], dict[str, np.ndarray]],
    faults: tuple[str, ...],
    budget: int,
    seed: int,
) -> dict[str, Attribution]:
    if not faults:
        return {}

    def total(masks: np.ndarray) -> np.ndarray:
        log_odds = game(masks)
        return np.sum([log_odds[name] for name in faults], axis=0)

    spans = _Spans.of(total)
    found = shapley.attribute_faults(
        lambda masks: game(masks @ spans.covers),
        faults,
        spans.shape,
        budget,
        seed,
        columns_first=spans.brief,
    )
    return {name: replace(each, values=spans.spread(each.values)) for name, each in found.items()}


def _mixer(own: Features, usual: Features, mel_rows: int) -> Callable[[np.ndarray], Batch]:
    """From (coalition, band, column) masks to windows that are healthy outside the mask."""
    in_band = band_of(CELL_HZ) == np.arange(len(BAND_HZ))[:, None, None]  # (band, 1, feature)
    # (2 x band x column, feature): what each cell adds to the mean over time, from either side.
    parts = np.stack([in_band * own.cells, in_band * usual.cells]).reshape(-1, len(CELL_HZ))
    parts /= COLUMNS
    own_mels = own.batch(mel_rows).mels[0]
    usual_mels = usual.batch(mel_rows).mels[0]
    usual_mels = usual_mels.take(np.arange(own_mels.shape[1]), axis=1, mode="wrap")
    band_of_row = band_of(stft.mel_hz(mel_rows))

    def mix(masks: np.ndarray) -> Batch:
        masks = masks.astype(np.float32)
        sides = np.stack([masks, 1 - masks], axis=1).reshape(len(masks), -1)
        in_mask = masks[:, band_of_row].repeat(own_mels.shape[1] // COLUMNS, axis=2)
        mels = in_mask * own_mels + (1 - in_mask) * usual_mels
        return Batch(Profile.of(sides @ parts), mels, own.seconds, own.bandwidth_hz)

    return mix


def _picture(features: Features, clock: np.ndarray) -> Picture:
    frames = len(features.power)
    step = -(-frames // PICTURE_COLUMNS)
    starts = np.arange(0, frames, step)
    power = np.add.reduceat(features.power, starts) / np.diff(starts, append=frames)[:, None]
    values = stft.log_mel(power.astype(np.float32), PICTURE_ROWS)
    return Picture(values, stft.mel_hz(PICTURE_ROWS), _times(clock, len(starts)))


def _times(clock: np.ndarray, count: int) -> np.ndarray:
    """The centres of `count` equal parts of a window, which skip its dropouts."""
    return np.interp((np.arange(count) + 0.5) / count, np.linspace(0, 1, len(clock)), clock)
