"""Retraining that starts by itself: at a set time, or after some new labels. It never promotes."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime, time, timedelta

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from feedback.models import Label, Schedule, TrainingRun
from feedback.versions import runs
from ml_core.errors import Refusal
from plant import audit, people
from plant.models import KINDS, Action, Machine, Role, User

MOST_FAILURES = 3  # in a row; then it waits for an admin
MOST_LABELS = 100_000
Cause = TrainingRun.Cause


def listed() -> list[Schedule]:
    """One for each kind. One that was never saved is off."""
    saved = {schedule.kind: schedule for schedule in Schedule.objects.all()}
    return [saved.get(kind) or Schedule(kind=kind) for kind, _name in KINDS]


@transaction.atomic
def change(kind: str, *, by: User, day: str, hour: int, after_labels: int | None) -> Schedule:
    people.require(by, Role.ADMIN)
    now = timezone.now()
    settings = {"day": day, "hour": hour, "after_labels": after_labels, "changed_at": now}
    schedule, _created = Schedule.objects.update_or_create(
        kind=kind, defaults={**settings, "due_at": next_time(day, hour, now)}
    )
    detail = f"{schedule.get_kind_display().capitalize()}: {schedule}"
    audit.record(Action.SCHEDULE_CHANGED, schedule, by=by, detail=detail)
    return schedule


def start_due() -> None:
    """Whatever falls due while a run of its kind is under way makes one run, after that."""
    for kind in Schedule.objects.values_list("kind", flat=True):
        schedule = Schedule.objects.get(kind=kind)
        count = new_labels(kind) if schedule.after_labels else 0  # with no lock held
        enough = count >= (schedule.after_labels or 1)
        if not (enough or (schedule.due_at and schedule.due_at <= timezone.now())):
            continue
        with transaction.atomic():
            schedule = Schedule.objects.select_for_update().get(kind=kind)
            if TrainingRun.objects.filter(kind=kind, status__in=TrainingRun.UNFINISHED).exists():
                continue
            schedule.due_at = next_time(schedule.day, schedule.hour, timezone.now())
            schedule.save(update_fields=["due_at"])
            if not is_paused(schedule):
                why = {"cause": Cause.LABELS, "new_labels": count}
                with suppress(Refusal):  # there is nothing to learn from yet
                    runs.start(kind, by=None, **(why if enough else {"cause": Cause.SCHEDULE}))


def next_time(day: str, hour: int, after: datetime) -> datetime | None:
    """On the plant's clock."""
    today, zone = timezone.localdate(after), timezone.get_current_timezone()
    for date in (today + timedelta(days=ahead) for ahead in range(8)):
        moment = datetime.combine(date, time(hour), zone)
        if day in (Schedule.Day.DAILY, Schedule.WEEK[date.weekday()]) and moment > after:
            return moment
    return None


def new_labels(kind: str) -> int:
    """Those that no retraining has tried yet. One that failed or was cancelled counts as a try."""
    watched = Machine.objects.in_service().filter(deployments__kind=kind)
    tried = _retrainings(kind).order_by().values_list("machines").annotate(Max("created_at"))
    since, by_time = dict(tried), defaultdict(list)
    for id in watched.values_list("id", flat=True):
        by_time[since.get(id)].append(id)
    fresh = Q(machine__in=by_time.pop(None, []))
    for moment, ids in by_time.items():
        fresh |= Q(machine__in=ids, created_at__gt=moment)
    unused = Label.objects.unused_by(TrainingRun.objects.all()).filter(kind=kind)
    # As a condition on the rows, it would have them read machine by machine, three times slower.
    return unused.aggregate(count=Count("id", filter=fresh))["count"]


def is_paused(schedule: Schedule) -> bool:
    """After several failures, until an admin's run gets through or the schedule is saved again."""
    ended = _retrainings(schedule.kind).filter(finished_at__gt=schedule.changed_at, cancelled=False)
    latest = list(ended.values_list("status", flat=True)[:MOST_FAILURES])
    return latest == [TrainingRun.Status.FAILED] * MOST_FAILURES


def _retrainings(kind: str) -> QuerySet[TrainingRun]:
    return TrainingRun.objects.trained_here().filter(kind=kind, first_baseline=False)
