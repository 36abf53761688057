"""The alarms that were raised in a period, and how each turned out."""

from typing import Any

from django.db import models
from django.db.models import Case, Exists, OuterRef, QuerySet, When
from django.utils.translation import gettext_lazy

from detection.models import Alarm
from feedback.models import Review
from feedback.reports.scope import Scope

NO_FAULT = (Alarm.Cause.NOTHING, Alarm.Cause.DISTURBANCE, Alarm.Cause.SENSOR)


class Outcome(models.IntegerChoices):
    UNDECIDED = 0, gettext_lazy("Not decided")
    CONFIRMED = 1, gettext_lazy("Confirmed")
    FALSE = 2, gettext_lazy("False")


class Seconds(models.Func):
    """A time as seconds since 1970. On SQLite, Django's own functions call Python for each row."""

    template = "CAST(EXTRACT(EPOCH FROM %(expressions)s) AS double precision)"
    output_field = models.FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "round((julianday(%(expressions)s) - 2440587.5) * 86400000) / 1000"
        return self.as_sql(compiler, connection, template=template, **extra)


def within(scope: Scope) -> QuerySet[Any]:
    """Each with its `outcome`.

    An accepted answer decides the outcome, and without one the cause that it was closed with.
    """
    overridden = Review.objects.filter(
        alarm=OuterRef("id"), decision=Review.Decision.OVERRIDE, state=Review.State.ACCEPTED
    )
    return Alarm.objects.filter(scope.period.holds("raised_at"), scope.covers()).annotate(
        outcome=Case(
            When(confirmed=True, then=Outcome.CONFIRMED.value),
            When(Exists(overridden), then=Outcome.FALSE.value),
            When(cause=Alarm.Cause.FAULT, then=Outcome.CONFIRMED.value),
            When(cause__in=NO_FAULT, then=Outcome.FALSE.value),
            default=Outcome.UNDECIDED.value,
        ),
    )
