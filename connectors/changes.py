from django.db.models import Model

from plant import audit, events
from plant.models import Action, User


def record(subject: Model, detail: str, *, by: User | None) -> None:
    """Audit an admin's change to a connection, and tell the open pages."""
    audit.record(Action.CONNECTION_CHANGED, subject, by=by, detail=detail)
    events.publish(events.Topic.CONNECTION, subject.pk)
