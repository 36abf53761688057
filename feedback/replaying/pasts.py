"""A machine's recent running, as any model would have judged it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

from django.db.models import Q

from detection import agents
from feedback.labelling import healthy
from feedback.models import Label, Review
from ml_core import spans
from ml_core.errors import Refusal
from ml_core.evaluation.trials import Trial
from ml_core.examples import Span
from ml_core.results import Kind, Prediction
from plant.models import Machine
from plant.stored import Stored

LONGEST_S = 366 * 86_400


class Past(NamedTuple):
    running: list[tuple[float, Prediction]]  # each window with its time, oldest first
    trial: Trial

    def healthy_scores(self) -> dict[float, float]:
        """By time, where no fault is known or suspected."""
        judged = [(time_s, window.severity) for time_s, window in self.running if window.evidence]
        return dict(compress(judged, ~self.trial.doubted))


def replay(
    model: Any,
    machine: Machine,
    most: int,
    faults: list[list[Prediction]] | None = None,
    recall: bool = False,
) -> Past:
    """Of its `most` latest captures, or windows of readings.

    The live version can `recall` the scores of clips with no sound: its own, or an edge agent's.
    """
    doubts, faults = _uncleared(machine), faults or []
    if model.kind == Kind.SENSORS:
        beat_s = model.pace(machine.key).beat_s
        running = list(_readings(model, machine, min(most * beat_s, LONGEST_S)))
        return Past(running, Trial.of(running, doubts, faults, model.kind, beat_s))
    running = list(_captures(model, machine, most, recall))
    return Past(running, Trial.of(running, doubts, faults, model.kind))


def _readings(model: Any, machine: Machine, reach_s: float) -> Iterator[tuple[float, Prediction]]:
    stored = Stored(machine.id)
    if whole := stored.span():
        for window in model.predict(machine.key, stored, (whole[1] - reach_s, whole[1])):
            yield window.end, window


def _captures(
    model: Any, machine: Machine, most: int, recall: bool
) -> Iterator[tuple[float, Prediction]]:
    """Imported ones have no time, so they cannot tell how often it would alarm."""
    sent = machine.predictions.filter(kind=model.kind, history=False, score__isnull=False)
    live = machine.deployments.values("version")
    sent = sent.exclude(Q(capture__cleared=True) & ~Q(version__in=live))
    sent = sent.select_related("capture", "pricing")
    for past in list((sent if recall else sent.sample())[:most])[::-1]:
        if not past.at_rest and not past.has_data:
            yield past.end.timestamp(), agents.recalled(past)
        elif not past.at_rest:
            with suppress(Refusal):  # its file is gone
                windows = model.predict(machine.key, *past.data)
                yield from ((past.end.timestamp(), window) for window in windows)


def _uncleared(machine: Machine) -> list[Span]:
    """Where an alarm would not be known to be false: faults, and whatever no one has cleared."""
    cleared = Review.objects.filter(
        decision=Review.Decision.OVERRIDE, state=Review.State.ACCEPTED, faults=[]
    )
    alarms = machine.alarms.filter(data_problem=False).exclude(id__in=cleared.values("alarm"))
    labelled = machine.labels.accepted().filter(statement__in=Label.FAULTY)
    found = [(a.timestamp(), b.timestamp()) for a, b in labelled.values_list("start", "end")]
    return spans.joined([*found, *alarms.spans(), *healthy.all_suspects(machine)])
