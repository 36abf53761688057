"""Finding entries in the audit trail."""

from datetime import datetime

from django.db.models import Q, QuerySet

from plant import people
from plant.models import AuditEntry, Role, User

HARKEN = 0  # in place of a person's id: what Harken and its commands did


def entries(
    *,
    by: User,
    person: int | None = None,
    machine: int | None = None,
    action: str = "",
    start: datetime | None = None,
    end: datetime | None = None,
    text: str = "",
    before: int | None = None,
) -> QuerySet[AuditEntry]:
    """Newest first: those that match all that is given, and are older than the entry `before`."""
    people.require(by, Role.SUPERVISOR)
    asked = {
        "actor": person,
        "actor__isnull": person == HARKEN,
        "machine": machine,
        "action": action,
        "at__gte": start,
        "at__lt": end,
        "detail__icontains": text,
        "id__lt": before,
    }
    return AuditEntry.objects.filter(Q(**{key: value for key, value in asked.items() if value}))
