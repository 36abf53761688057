"""What waits for a supervisor."""

from django.db.models import QuerySet

from feedback.models import Rebaseline, Review, SpotCheck


def reviews() -> QuerySet[Review]:
    return Review.objects.filter(state__in=Review.UNDECIDED)


def baselines() -> QuerySet[Rebaseline]:
    """Those that have been learned, or have failed to be."""
    return Rebaseline.objects.filter(state=Rebaseline.State.OPEN, run__finished_at__isnull=False)


def count() -> int:
    """In one query, since every page's header shows it."""
    waiting = (reviews(), SpotCheck.objects.pending(), baselines())
    first, *rest = (rows.order_by().values("id") for rows in waiting)
    return first.union(*rest, all=True).count()
