"""Candidate against live: both models replay the same labelled episodes, and a gate decides."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from detection import costs, deployments, episodes
from detection.models import Deployment
from feedback import datasets
from feedback.models import Label, TrainingRun
from ml_core.results import FLAGGED, Kind, Verdict
from plant.faults import current
from plant.models import Machine

if TYPE_CHECKING:
    from ml_core.model import Model

Gate, Statement = TrainingRun.Gate, Label.Statement
MIN_EPISODES = 5  # held out, of faults and of healthy running each
RECENT = 50  # windows of each machine


@dataclass(frozen=True)
class Outcome:
    """What a model says of most of an episode."""

    flagged: bool
    faults: tuple[str, ...] = ()
    disturbance: bool = False

    @property
    def catches(self) -> bool:
        """A fault that passes for a disturbance alarms late and low, which is no catch."""
        return self.flagged and not self.disturbance


@dataclass(frozen=True)
class Case:
    machine: str
    machine_id: int
    alarm_id: int | None
    capture_id: int | None
    statement: str
    faults: tuple[str, ...]
    held_out: bool
    live: Outcome
    candidate: Outcome

    @property
    def faulty(self) -> bool:
        return self.statement in Label.FAULTY

    @property
    def lost(self) -> bool:
        return self.faulty and self.live.catches and not self.candidate.catches


def compare(candidate: "Model", dataset: datasets.Dataset, on: Iterable[Machine]) -> dict[str, Any]:
    # Healthy data that the candidate learned from proves nothing, unless it once raised an alarm.
    replayed = [label for label in dataset.learned if not label.everyday]
    known = [machine for machine in on if machine.key in candidate.machines]
    deployed = Deployment.objects.filter(machine__in=known, kind=candidate.kind)
    sheet = costs.sheet()
    rivals = {
        d.machine: [
            model.priced(sheet.of(d.machine_id, d.id)).cached(settings.FEATURES_DIR)
            for model in (deployments.load(d.version.folder), candidate)
        ]
        for d in deployed.select_related("machine", "version")
    }
    cases = []
    for held_out, labels in ((True, dataset.held_out), (False, replayed)):
        for label in labels:
            if label.machine not in rivals:
                continue
            live, new = (_replay(model, label) for model in rivals[label.machine])
            if live and new:
                cases.append(_case(label, held_out, live, new))
    return {
        **judge(cases, candidate.costs.miss),
        "recent": _recent(rivals),
        "against": sorted({d.version_id for d in deployed}),
    }


def judge(cases: Sequence[Case], miss_cost: float) -> dict[str, Any]:
    held_out = _tally([case for case in cases if case.held_out], miss_cost)
    lost = sum(case.lost for case in cases)
    if lost:
        gate = Gate.FAILED
        why = (
            ngettext(
                "It misses %d past fault that the live version catches.",
                "It misses %d past faults that the live version catches.",
                lost,
            )
            % lost
        )
    elif held_out["candidate"]["cost"] > held_out["live"]["cost"]:
        gate, why = Gate.FAILED, _("It makes costlier mistakes on the episodes held out.")
    elif min(held_out["faults"], held_out["healthy"]) < MIN_EPISODES:
        gate = Gate.UNPROVEN
        why = _(
            "It loses no past fault, but a fair test needs %(need)d faulty and %(need)d healthy "
            "episodes that neither version has learned from. Only %(faults)d faulty and "
            "%(healthy)d healthy could be held out."
        ) % {**held_out, "need": MIN_EPISODES}
    else:
        gate = Gate.PASSED
        why = _("It loses no past fault, and does no worse on the episodes held out.")
    changed = sorted((c for c in cases if c.live != c.candidate), key=lambda c: not c.lost)
    return {
        "gate": gate,
        "why": why,
        "held_out": held_out,
        "learned": _tally([case for case in cases if not case.held_out], miss_cost),
        "changed": [{**asdict(case), "lost": case.lost} for case in changed],
    }


def _tally(cases: Sequence[Case], miss_cost: float) -> dict[str, Any]:
    faulty = [case for case in cases if case.faulty]
    named = [case for case in faulty if case.faults]
    healthy = [case for case in cases if case.statement == Statement.NORMAL]

    def of(side: str) -> dict[str, float]:
        caught = sum(getattr(case, side).catches for case in faulty)
        false_alarms = sum(getattr(case, side).flagged for case in healthy)
        return {
            "caught": caught,
            "named": sum(getattr(case, side).faults == case.faults for case in named),
            "false_alarms": false_alarms,
            "cost": miss_cost * (len(faulty) - caught) + false_alarms,
        }

    counts = {"faults": len(faulty), "named": len(named), "healthy": len(healthy)}
    return {**counts, "live": of("live"), "candidate": of("candidate")}


def _recent(rivals: dict[Machine, list["Model"]]) -> dict[str, int]:
    """How many of the latest windows that raised no alarm each version flags.

    No one has labelled them, so they gate nothing; but they show a candidate that would nag.
    """
    counts = {"clips": 0, "live": 0, "candidate": 0}
    for machine, (live, candidate) in rivals.items():
        quiet = machine.predictions.filter(
            kind=candidate.kind,
            history=False,
            alarm=None,
            score__isnull=False,
            capture__excerpts=None,
        )
        models = {"live": live, "candidate": candidate}
        for past in quiet.select_related("capture")[:RECENT]:
            counts["clips"] += 1
            for side, model in models.items():
                windows = model.predict(machine.key, *past.data)
                counts[side] += any(window.verdict in FLAGGED for window in windows)
    return counts


def _replay(model: "Model", label: Label) -> Outcome | None:
    judged = [
        window
        for example in datasets.examples([label])
        for window in model.predict(example.machine, example.source, example.span)
        if window.verdict != Verdict.NO_DATA
    ]
    if not judged:
        return None
    flagged = [window for window in judged if window.verdict in FLAGGED]
    # A stretch of readings begins before its fault shows, so it counts as an alarm would.
    alarms = len(episodes.onsets(np.array([window.verdict in FLAGGED for window in judged])))
    if not alarms if model.kind == Kind.SENSORS else 2 * len(flagged) < len(judged):
        return Outcome(flagged=False)
    said = Counter(Outcome(True, tuple(current(w.faults)), w.disturbance) for w in flagged)
    return said.most_common(1)[0][0]


def _case(label: Label, held_out: bool, live: Outcome, candidate: Outcome) -> Case:
    return Case(
        machine=label.machine.name,
        machine_id=label.machine_id,
        alarm_id=label.review.alarm_id if label.review else None,
        capture_id=label.excerpts.all()[0].capture_id,
        statement=label.statement,
        faults=label.classes if label.statement == Statement.FAULT else (),
        held_out=held_out,
        live=live,
        candidate=candidate,
    )
