"""Computing and asking for explanations."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from detection import deployments
from detection.alarms import EXPLAIN
from detection.models import Prediction
from explain.models import Explanation
from plant import events, jobs
from plant.models import Job

RETRY_AFTER = timedelta(minutes=1)


def compute(prediction_id: int) -> None:
    """Explain a score with the version that gave it, whatever is live by now."""
    prediction = Prediction.objects.select_related("machine", "capture", "version").get(
        id=prediction_id
    )
    if prediction.version is None or hasattr(prediction, "explanation"):
        return
    model = deployments.load(prediction.version.folder)
    result = model.explain(prediction.machine.name, prediction.capture.path, prediction.span)
    with transaction.atomic():
        Explanation.objects.bulk_create([Explanation.of(prediction, result)], ignore_conflicts=True)
        events.publish(events.Topic.EXPLANATION, prediction_id)


def give_up(prediction_id: int, why: str) -> None:
    events.publish(events.Topic.EXPLANATION, prediction_id)


def ask_for(prediction: Prediction) -> str:
    """See that a missing explanation is on its way, after those of alarms; or say why it failed."""
    owed = Job.objects.filter(task=EXPLAIN, subject_id=prediction.id)
    job = owed.last()
    failed = job is not None and job.status == Job.Status.FAILED
    if job is None or (failed and job.due_at < timezone.now() - RETRY_AFTER):
        jobs.enqueue(EXPLAIN, prediction.id, backlog=True)
        return ""
    return job.error if failed else ""
