"""Candidate and live on the latest running in which no one suspects a fault.

No one has vouched for it, so it gates nothing; but it shows a candidate that would nag.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db import transaction

from detection import folds
from feedback.replaying import pasts
from ml_core.decision import THRESHOLD
from ml_core.evaluation import measures
from ml_core.evaluation.cases import SIDES
from ml_core.results import Kind
from plant import machines
from plant.models import Machine

WINDOWS = {Kind.SOUND: 200, Kind.PHOTO: 50, Kind.SENSORS: 8640}  # seconds of work each
IN_FULL = 5  # machines. More of them share that many windows, down to a tenth each
MOST_LISTED = 20


@dataclass(frozen=True)
class Replayed:
    """One machine. The lists are by side."""

    windows: int
    flagged: list[int]
    false_alarms: list[int]
    running_s: list[float]
    newly_flagged: list[tuple[float, int]]  # the candidate's score, and the stored prediction


def replay(rivals: Sequence[Any], machine: Machine, among: int) -> Replayed:
    kind = rivals[0].kind
    most = round(WINDOWS[kind] * min(max(IN_FULL / among, 0.1), 1))
    found = [pasts.replay(model, machine, most) for model in rivals]
    live, candidate = scores = [past.healthy_scores() for past in found]
    newly = [(s, at) for at, s in candidate.items() if live.get(at, s) <= THRESHOLD < s]
    if (listed := sorted(newly, reverse=True)[:MOST_LISTED]) and kind == Kind.SENSORS:
        with transaction.atomic():
            machines.lock(machine.id)
            for _score, at in listed:
                folds.keep_apart(machine, (at, at))
    given = machine.predictions.filter(kind=kind).values_list("id", flat=True)
    # One clip an hour, from an edge agent or of those that are kept, can give no rate of alarms.
    clips = given.filter(history=False).values_list("capture__sha256", "capture__cleared")[:most]
    whole = not any(sha256 == "" or cleared for sha256, cleared in clips)
    return Replayed(
        windows=len(candidate),
        flagged=[sum(score > THRESHOLD for score in side.values()) for side in scores],
        false_alarms=[past.trial.false_alarms(rivals[0].costs) * whole for past in found],
        running_s=[past.trial.healthy_s * whole for past in found],
        newly_flagged=[
            (score, id)
            for score, at in listed
            for id in given.filter(end=datetime.fromtimestamp(at, UTC))[:1]
        ],
    )


def summed(replayed: Sequence[Replayed]) -> dict[str, Any]:
    def by_side(name: str) -> list[Any]:
        return [sum(getattr(each, name)[side] for each in replayed) for side in range(len(SIDES))]

    newly = sorted((pair for each in replayed for pair in each.newly_flagged), reverse=True)
    windows = sum(each.windows for each in replayed)
    return {
        "measures": [
            *measures.per_week(by_side("false_alarms"), by_side("running_s")),
            *measures.flagged(by_side("flagged"), windows),
        ],
        "newly_flagged": [id for _score, id in newly[:MOST_LISTED]],
    }
