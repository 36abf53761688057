"""Computing and asking for explanations."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from detection import deployments
from detection.alarms import EXPLAIN
from detection.models import Prediction
from explain import signatures
from explain.models import Explanation
from ml_core import results
from ml_core.errors import Refusal
from ml_core.sensors import limits
from plant import events, jobs
from plant.models import Job
from plant.stored import Stored

RETRY_AFTER = timedelta(minutes=1)
WINDOWS_BEFORE, MIN_LEAD = 4, timedelta(minutes=4)  # shown of the run-up to a limit


def compute(prediction_id: int) -> None:
    """Explain a score with the version that gave it, whatever is live by now."""
    prediction = Prediction.objects.select_related("machine", "capture", "version").get(
        id=prediction_id
    )
    if prediction.score is None or not prediction.has_data or hasattr(prediction, "explanation"):
        return
    result = _by_limits(prediction) if prediction.limits else _by_model(prediction)
    stored = Explanation.of(prediction, result)
    stored.signature = signatures.of(stored.result())
    with transaction.atomic():
        Explanation.objects.bulk_create([stored], ignore_conflicts=True)
        events.publish(events.Topic.EXPLANATION, prediction_id)


def signatures_of(prediction_ids: Sequence[int]) -> list[signatures.Signature]:
    """Of predictions that have been explained. A missing one is made, and kept."""
    explained = Explanation.objects.filter(prediction__in=prediction_ids)
    known: dict[int, Any] = dict(explained.values_list("prediction", "signature"))
    for id in [id for id in known if known[id] is None]:
        known[id] = signatures.of(Explanation.objects.get(prediction=id).result())
        Explanation.objects.filter(prediction=id).update(signature=known[id])
    return [known[id] for id in prediction_ids]


def _by_model(prediction: Prediction) -> results.Explanation:
    assert prediction.version
    model = deployments.load(prediction.version.folder)
    if prediction.pricing:
        model = model.priced(prediction.pricing.costs)
    return model.explain(prediction.machine.key, *prediction.data)


def _by_limits(prediction: Prediction) -> results.Explanation:
    """The limit is always named. The heatmap is of whichever gave the score, it or the model."""
    start_s, end_s = prediction.span
    lead_s = max(WINDOWS_BEFORE * (end_s - start_s), MIN_LEAD.total_seconds())
    recent = Stored(prediction.machine_id).table((start_s - lead_s, end_s))
    result = limits.explain(recent, recent.within(prediction.span), prediction.limits or {})
    if prediction.version:
        with suppress(Refusal):  # the model could not judge this window
            learned = _by_model(prediction)
            if learned.output > result.output:
                return replace(learned, summary=f"{result.summary} {learned.summary}")
    return result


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
