"""What the network and the linear path each say of a class: the inputs of the output stage."""

from typing import NamedTuple

import numpy as np

from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL
from ml_core.sound.lessons import Lessons
from ml_core.sound.likeness import LEAST_LEANING, SLOPE, Likeness

# Log odds of a class = these weights times (the network's logit, the leaning, 1).
PRIOR_WEIGHTS = np.array([0.4, SLOPE, 0.0])
PRIOR_DOUBT = np.array([0.4, 4.0, 2.0])
SURE_LOGIT = 4.0  # a network is overconfident on sound that it has never met


class Testimony(NamedTuple):
    inputs: np.ndarray  # (window, class, input)
    familiar: np.ndarray  # (window, class); never, for a class that the machine was not taught
    covered: np.ndarray  # (window,): any fault in it would be a named one, with its own cost


def likenesses(lessons: Lessons) -> list[list[Likeness]]:
    """For each machine: one for its named classes together, and one for its background."""
    by_machine = []
    for machine in range(len(lessons.machine_names)):
        own = lessons.take(lessons.machines == machine)
        found = []
        for group in (own.outputs[1:], (BACKGROUND,)):
            if labels := tuple(label for label in group if own.has((label,)).any()):
                part = own.take(np.asarray(own.has((NORMAL, *labels)).any(axis=1)))
                found.append(Likeness.fit(labels, part.spectra, part.has(labels), part.folds(5)))
        by_machine.append(found)
    return by_machine


def taught(own: list[Likeness]) -> set[str]:
    return {label for likeness in own for label in likeness.labels}


def together(
    outputs: tuple[str, ...], own: list[Likeness], spectra: np.ndarray, logits: np.ndarray
) -> Testimony:
    """Both paths, on windows of the machine whose likenesses are `own`."""
    inputs = np.zeros((*logits.shape, 2))
    familiar = np.zeros(logits.shape, bool)
    inputs[..., 0] = SURE_LOGIT * np.tanh(logits / SURE_LOGIT)
    faultiest = np.full(len(logits), LEAST_LEANING)
    for likeness in own:
        known = likeness.is_familiar(spectra)
        for label, leaning in zip(likeness.labels, likeness.leanings(spectra).T, strict=True):
            if label != BACKGROUND:
                place = outputs.index(label)
                inputs[:, place, 1], familiar[:, place] = leaning, known
            if label == DISTURBANCE:  # which is no fault, and so must not count against `normal`
                inputs[:, 0, 0] = inputs[:, [0, place], 0].max(axis=1)
            else:
                faultiest = np.maximum(faultiest, leaning)
    inputs[:, 0, 1] = -faultiest
    covered = np.asarray(familiar.any(axis=1)) & (BACKGROUND not in taught(own))
    return Testimony(inputs, familiar, covered)


def network_alone(outputs: tuple[str, ...], own: list[Likeness], logits: np.ndarray) -> Testimony:
    """As the published variants of the output stage have it."""
    familiar = np.broadcast_to(np.isin(outputs, list(taught(own))), logits.shape)
    return Testimony(logits[..., None], familiar, np.zeros(len(logits), bool))


def counts(own: list[Likeness], lessons: Lessons) -> np.ndarray:
    """(window, class): whether a held-out window of one machine shows how right a class is."""
    labels = taught(own)
    # Background may be any fault, so it is no wrong answer for a named class.
    telling = np.isin(lessons.outputs, list(labels)) & ~lessons.has((BACKGROUND,))
    faults = tuple(labels - {DISTURBANCE})
    if faults:
        telling[:, 0] = lessons.has((NORMAL, *faults)).any(axis=1)
    return telling
