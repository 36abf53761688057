"""The work of a checkup, which needs the live model and so is never done in the web process."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models import Deployment
from explain import explanations
from feedback import spare_time
from feedback.checkups import advice, blame, doubts, questions, rounds
from feedback.checkups.advice import Finding
from feedback.checkups.samples import Samples
from feedback.models import Advice, Checkup, Label, SpotCheck
from ml_core.photos import cache
from ml_core.results import Kind
from ml_core.watching import drift
from plant import events, outages
from plant.models import AuditEntry, Capture

EVERY, AFTER_FAILURE, SOON = timedelta(hours=12), timedelta(hours=1), timedelta(minutes=1)
READY = 3  # questions whose heatmaps are made before anyone asks

log = logging.getLogger(__name__)


def take_a_turn(_subject: int = 0) -> None:
    for live in spare_time.turn(rounds.due().select_related("machine"), rounds.ask_for):
        examine(live)
    for question in SpotCheck.objects.questions()[:READY]:
        if not hasattr(question.prediction, "explanation"):
            explanations.ask_for(question.prediction)


def examine(live: Deployment) -> None:
    began = timezone.now()
    # Of its own machine: on PostgreSQL another's entry can overtake one that has yet to commit.
    entries = AuditEntry.objects.filter(machine=live.machine_id)
    audited_to = entries.aggregate(id=Max("id", default=0))["id"]
    importing = _is_importing(live)
    try:
        findings = _findings(live)
        wait = SOON if importing or blame.pending(live) else EVERY
    except Exception as error:  # one machine must not keep the others from their checkups
        if outages.explains(error):
            raise
        log.exception("%s could not be looked over", live.machine)
        findings = {"failure": advice.finding(Advice.READ_LOG, _("It could not be looked over."))}
        wait = AFTER_FAILURE
    first = max(findings.values(), key=lambda each: advice.urgency(each["advice"]))
    outcome = {
        "version_id": live.version_id,
        "made_at": began,
        "due_at": timezone.now() + wait,
        "audited_to": audited_to,
        "advice": first["advice"],
        "urgency": advice.urgency(first["advice"]),
        "why": first["why"],
        "findings": findings,
    }
    if Deployment.objects.filter(id=live.id).exists():
        Checkup.objects.update_or_create(deployment=live, defaults=outcome)
    events.publish(events.Topic.MODEL, live.version_id)


def _findings(live: Deployment) -> dict[str, Finding]:
    samples = Samples.of(live)
    standing = [each for each in samples.learned if not each.label.withdrawn_at] + samples.labelled
    questions.renew(live, doubts.taught(standing), samples.unlabelled())
    found = {
        "drift": advice.on_drift(live, _drift(samples)),
        "overrides": advice.on_overrides(live),
        "labels": advice.on_labels(live, doubts.renew(live, standing)),
        "blame": blame.of(live),
    }
    if live.kind == Kind.PHOTO:
        cache.trim(settings.FEATURES_DIR)
    return found


def _drift(samples: Samples) -> Finding | None:
    """From everyday running, or from the new normals that were learned if it is nearer those."""
    live, recent = samples.live, samples.recent()
    learned = Label.objects.healthy().filter(
        machine=live.machine_id, learned_by__version=live.version_id
    )
    approved = {*learned.filter(source__in=Label.NEW_NORMALS).values_list("id", flat=True)}
    sides = samples.learned, [each for each in samples.labelled if each.label.id in approved]
    found = filter(None, (drift.between([each.sketch for each in side], recent) for side in sides))
    return min(found, key=lambda d: sum(level["moved"] for level in d["levels"]), default=None)


def _is_importing(live: Deployment) -> bool:
    machine = live.machine
    if live.kind == Kind.SENSORS:
        return machine.arrivals.filter(imported=True).exists()
    waiting = machine.captures.filter(kind=live.kind, status=Capture.Status.QUEUED)
    return waiting.filter(source__in=Capture.IMPORTED).exists()
