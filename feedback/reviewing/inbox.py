"""What waits for a supervisor."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, F, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, NullIf

from detection.models import Prediction
from feedback.models import Rebaseline, Review, SpotCheck
from ml_core.results import Kind


class Covering(NamedTuple):
    review: Review
    worst_id: int  # of the verdicts that it covers
    times: int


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


def with_worst(review_ids: Sequence[int]) -> list[Covering]:
    """What `Review.covered` comes to, in two queries that read no long alarm into memory."""
    stretch = Prediction.objects.exclude(kind=Kind.PHOTO).filter(
        alarm=OuterRef("alarm"),
        kind=Coalesce(NullIf(OuterRef("kind"), Value("")), OuterRef("alarm__kind")),
        id__lte=OuterRef("seen_through"),
        end__gte=Coalesce(OuterRef("start"), F("end")),
        end__lte=Coalesce(OuterRef("end"), F("end")),
    )
    worst_first = F("score").desc(nulls_last=True)
    answers = (
        Review.objects.filter(id__in=review_ids)
        .select_related("author", "alarm__machine", "alarm__closed_by")
        .annotate(
            worst=Subquery(stretch.order_by(worst_first).values("id")[:1]),
            times=Subquery(stretch.order_by().values("alarm").annotate(n=Count("id")).values("n")),
        )
        .order_by("id")
    )
    ticked = Prediction.objects.filter(capture__in=[id for each in answers for id in each.photos])
    photos = list(ticked.order_by(worst_first).values_list("capture", "id"))
    found = []
    for review in answers:  # its photos are all shown beside it, so a stretch comes first
        own = [id for capture_id, id in photos if capture_id in review.photos]
        worst_id = review.worst or next(iter(own), review.alarm.shown_id or 0)
        found.append(Covering(review, worst_id, review.times or len(own)))
    return found
