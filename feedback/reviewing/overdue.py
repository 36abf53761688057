"""Escalating the overrides that no supervisor has decided."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models.notifications import Notification
from detection.notifications import news
from feedback.models import Review

OVERDUE = timedelta(hours=72)


def escalate() -> None:
    """A shelf or maintenance does not hold this back: it is about the answer, not the machine."""
    waiting = Review.objects.filter(
        state=Review.State.PENDING, created_at__lte=timezone.now() - OVERDUE
    )
    for review in waiting.select_related("alarm__machine", "author"):
        said = {"author": review.author, "hours": OVERDUE // timedelta(hours=1)}
        why = _("An override by %(author)s has waited %(hours)d hours for a supervisor.") % said
        news.escalate(review.alarm, Notification.Event.OVERDUE, f"override-{review.id}", why)
