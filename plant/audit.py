"""Who did what, and when."""

from datetime import datetime

from django.db.models import Model, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from plant.models import Action, AuditEntry, Machine, User


def record(action: Action, subject: Model, *, by: User | None = None, detail: str = "") -> None:
    AuditEntry.objects.create(
        actor=by,
        action=action,
        machine=subject if isinstance(subject, Machine) else getattr(subject, "machine", None),
        subject_type=str(subject._meta.model_name),
        subject_id=subject.pk,
        detail=detail,
    )


def history_of(subject: Model) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.select_related("actor").order_by("id")
    return entries.filter(subject_type=subject._meta.model_name, subject_id=subject.pk)


def wall_clock(moment: datetime) -> str:
    """A time as an entry's detail spells it."""
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"


def period(start: datetime, end: datetime) -> str:
    return _("%(start)s to %(end)s") % {"start": wall_clock(start), "end": wall_clock(end)}
