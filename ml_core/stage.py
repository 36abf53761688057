"""The output stage that every classifier ends in: open-set, multi-label and cost-sensitive.

A network gives one logit for each of its `outputs`, `normal` first. Targets are (window, class),
and all false for background. A classifier uses the stage in four steps:

    1. boost = class_weights(outputs, targets, job.costs, shares), where `shares` say how often
       training draws each window. Train with `stage_loss.loss(logits, targets, boost, variant)`,
       and without background unless `variant.has_background`.
    2. `unweighted(logits, boost)` takes the weights back out, so that costs count only once.
    3. Stage.fit(outputs, inputs, targets, ...) calibrates on windows held out by `holdout`.
       `inputs` are (window, class, input): that logit, then whatever else speaks for the class.
       For any other variant, Stage.cut(...) sets thresholds from the training windows' logits.
    4. stage.evidence(deviation, inputs, familiar) is what `score` returns, and `decision` applies
       the costs. `stage.log_odds(inputs)` is finite, for `shapley.attribute_faults` to explain.

`job.variant` names the variant. Nothing here imports torch, and only fitting imports scipy.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from ml_core.costs import Costs
from ml_core.detector import Evidence
from ml_core.examples import BACKGROUND, DISTURBANCE, RESERVED

MAX_WEIGHT = 100.0  # beyond it, a few examples of one class would be all that a network learns
HEALTHY_QUANTILES = 1000  # every Evidence carries them
DOC_SPREADS = 3
EVT_TAIL, EVT_REJECTED = 0.2, 0.05  # shares of a class's own windows


class Variant(StrEnum):
    CALIBRATED = "calibrated"  # the default; the rest are published, and kept for comparison
    PLAIN = "plain"  # every sigmoid cut at 0.5
    DOC = "doc"  # cut three spreads below 1 (Shu et al. 2017)
    EVT = "evt"  # cut by an extreme-value fit to each class's lowest logits
    BACKGROUND_LOSS = "background-loss"  # background is pushed to equal outputs (Dhamija et al.)
    PUBLISHED = "published"  # DOC's cuts, and background with every target 0

    @property
    def has_background(self) -> bool:
        return self not in (Variant.PLAIN, Variant.DOC, Variant.EVT)


def class_weights(
    outputs: tuple[str, ...], targets: np.ndarray, costs: Costs, shares: np.ndarray | None = None
) -> np.ndarray:
    """(class,): the weight of a class's own windows, as its rarity times the cost of missing it."""
    share = np.average(targets, axis=0, weights=shares)
    imbalance = np.maximum((1 - share) / np.maximum(share, 1e-9), 1)
    cost = [1 if name in RESERVED else costs.of(name) for name in outputs]
    return (imbalance * cost).clip(1 / MAX_WEIGHT, MAX_WEIGHT)


def unweighted(logits: np.ndarray, boost: np.ndarray) -> np.ndarray:
    """A weight on a class multiplies the odds that the network learns for it."""
    return logits - np.log(boost)


@dataclass(frozen=True)
class Stage:
    outputs: tuple[str, ...]
    weights: np.ndarray  # (class, input + 1), with the intercept last
    healthy_odds: np.ndarray  # as in Evidence

    @classmethod
    def fit(
        cls,
        outputs: tuple[str, ...],
        inputs: np.ndarray,
        targets: np.ndarray,
        prior: np.ndarray,
        doubt: np.ndarray,
        *,
        counts: np.ndarray | None = None,
        familiar: np.ndarray | None = None,
        usual: np.ndarray | bool = False,
        trust: np.ndarray | float = 1.0,
    ) -> Self:
        """From held-out windows, if there are any. `prior` and `doubt` are (input + 1,), and
        `prior` may also have a row for each class.

        `counts`, (window, class), is how many independent cases each is worth: less than 1 for
        near copies, and 0 where the truth is not known or the class could not be learned. `trust`,
        (class,), draws a class's odds towards even where its cases are too few to stand for it.
        """
        from ml_core.calibration import fit_weights

        counts = np.ones(targets.shape) if counts is None else counts
        priors = np.broadcast_to(prior, (len(outputs), len(doubt)))
        weights = [
            fit_weights(inputs[:, each], targets[:, each], priors[each], doubt, counts[:, each])
            for each in range(len(outputs))
        ]
        stage = cls(outputs, np.array(weights) * np.reshape(trust, (-1, 1)), np.empty(0))
        healthy = targets[:, 0].astype(bool)
        odds = stage.evidence(np.zeros(len(inputs)), inputs, familiar, usual).odds
        worst = np.sort(np.max(list(odds.values()), axis=0)[healthy])
        places = np.linspace(0, len(worst) - 1, min(len(worst), HEALTHY_QUANTILES))
        return replace(stage, healthy_odds=worst[places.round().astype(int)])

    @classmethod
    def cut(
        cls, outputs: tuple[str, ...], logits: np.ndarray, targets: np.ndarray, variant: Variant
    ) -> Self:
        """With a published variant's threshold for each class as its even odds, and one input."""
        cuts = np.zeros(len(outputs))
        if variant in (Variant.DOC, Variant.PUBLISHED, Variant.EVT):
            find = _evt_cut if variant == Variant.EVT else _doc_cut
            own = (each[truth] for each, truth in zip(logits.T, targets.T > 0, strict=True))
            cuts = np.array([max(find(each.astype(float)), 0) for each in own])
        return cls(outputs, np.column_stack([np.ones(len(cuts)), -cuts]), np.empty(0))

    def log_odds(self, inputs: np.ndarray) -> dict[str, np.ndarray]:
        """(window,) by class."""
        found = (inputs * self.weights[:, :-1]).sum(axis=2) + self.weights[:, -1]
        return dict(zip(self.outputs, found.T, strict=True))

    def evidence(
        self,
        deviation: np.ndarray,
        inputs: np.ndarray,
        familiar: np.ndarray | None = None,
        usual: np.ndarray | bool = False,
    ) -> Evidence:
        """`familiar`, (window, class), is whether a window is like the class's examples at all.

        A network is sure of things that it has never met, so a class has no say elsewhere. What no
        class claims, `normal` included, is unknown, unless it is `usual`: (window,), within the
        range of healthy examples.
        """
        normal, *others = self.log_odds(inputs).values()
        familiar = np.ones(inputs.shape[:2], bool) if familiar is None else familiar
        classes = {
            name: np.where(known, odds, -np.inf)
            for name, odds, known in zip(self.outputs[1:], others, familiar.T[1:], strict=True)
        }
        # Missing a disturbance costs nothing, so teaching one must never flag more windows.
        odds = {name: each for name, each in classes.items() if name != DISTURBANCE}
        odds[BACKGROUND] = np.where(usual, -np.inf, -np.max([normal, *classes.values()], axis=0))
        return Evidence(deviation, odds, classes, self.healthy_odds)


def _doc_cut(logits: np.ndarray) -> float:
    """Mirrored about 1, the sigmoids' standard deviation is their root mean square shortfall."""
    shortfall = DOC_SPREADS * np.sqrt(np.mean(np.exp(-2 * np.logaddexp(0, logits))))
    shortfall = np.clip(shortfall, 1e-12, 0.5)
    return float(np.log((1 - shortfall) / shortfall))


def _evt_cut(logits: np.ndarray) -> float:
    """How far the lowest logits fall below the rest follows a generalised Pareto distribution."""
    from scipy.stats import genpareto

    edge = float(np.quantile(logits, EVT_TAIL))
    if len(falls := edge - logits[logits < edge]) < 3:
        return 0.0
    return edge - float(genpareto.isf(EVT_REJECTED / EVT_TAIL, *genpareto.fit(falls, floc=0)))
