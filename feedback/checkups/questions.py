"""Filling the teach queue with the unlabelled examples that are most worth a person's minute."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice

from django.db import transaction
from django.utils import timezone

from detection import folds
from detection.models import Deployment
from feedback.checkups.samples import Unlabelled
from feedback.models import SpotCheck
from ml_core.results import Kind
from ml_core.watching import hunches
from plant import machines

AT_ONCE = 5  # for one machine and kind; the answers choose the next


def renew(live: Deployment, taught: Sequence[hunches.Taught], pool: Sequence[Unlabelled]) -> None:
    """A question that is dropped can be answered for a day more, as someone may be reading it."""
    wishes = list(islice(hunches.wishes(taught, [each.sketch for each in pool]), AT_ONCE))
    with transaction.atomic():
        machine = machines.lock(live.machine_id)
        asked = machine.spot_checks.filter(state=SpotCheck.State.OPEN).exclude(why="")
        asked = asked.filter(prediction__kind=live.kind)
        asked.filter(worth=0, created_at__lt=timezone.now() - SpotCheck.LAPSES).delete()
        asked.filter(worth__gt=0).update(worth=0, created_at=timezone.now())
        for wish in wishes:
            ask(pool[wish.place], wish.why, wish.worth)


def ask(example: Unlabelled, why: str, worth: float) -> SpotCheck | None:
    """Unless its verdict has gone, or has been put to someone, since it was sampled."""
    verdict = example.prediction
    if not verdict.machine.predictions.filter(id=verdict.id, alarm=None).exists():
        return None
    since = datetime.fromtimestamp(example.span[0], UTC) if verdict.kind == Kind.SENSORS else None
    check, _new = SpotCheck.objects.get_or_create(
        prediction=verdict, defaults={"machine": verdict.machine, "why": why, "since": since}
    )
    if not check.why or check.state != SpotCheck.State.OPEN:
        return None
    if since:
        folds.keep_apart(verdict.machine, example.span)
    check.why, check.worth = why, worth
    check.save(update_fields=["why", "worth"])
    return check
