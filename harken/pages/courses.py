"""All that an alarm has flagged, laid out for choosing what an answer covers."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.http import QueryDict

from detection.models import Alarm, Prediction
from feedback.labelling.placing import spread
from feedback.models import Review
from harken.pages.alarm_forms import AnswerForm
from ml_core.results import Kind

BARS, PHOTOS = 32, 24


@dataclass(frozen=True)
class Course:
    newest_id: int
    count: int  # of the clips or windows that an answer can cover
    bars: list[Prediction]  # those, thinned to what a strip can show
    photo_count: int
    photos: list[Prediction]  # the newest, and any that is shown or ticked
    ticked: list[int]  # of captures
    aside: list[Prediction]  # the newest of each kind that no answer would cover

    @property
    def highest(self) -> float:
        return max(bar.score or 1 for bar in self.bars)


def of(alarm: Alarm, review: Review | None, typed: QueryDict) -> Course | None:
    """What was chosen for an answer that was refused is chosen again."""
    ids: dict[str, list[int]] = {}
    for id, kind in alarm.evidence.order_by("id").values_list("id", "kind"):
        ids.setdefault(kind, []).append(id)
    if not (ids and alarm.shown):
        return None
    newest_id = max(each[-1] for each in ids.values())
    photo_ids, own_ids = ids.pop(Kind.PHOTO, []), ids.pop(alarm.kind, [])
    form = AnswerForm(typed)
    form.is_valid()  # what is not valid chooses nothing
    if (ticked := form.cleaned_data.get("photos")) is None:
        returned = review and review.state == Review.State.RETURNED
        ticked = review.photos if review and returned else [alarm.shown.capture_id]

    evidence = alarm.evidence.reverse()
    offered = Q(id__in=[alarm.shown_id, *photo_ids[-PHOTOS:]]) | Q(capture__in=ticked)
    photos = list(evidence.filter(offered, kind=Kind.PHOTO)) if photo_ids else []
    return Course(
        newest_id=newest_id,
        count=len(own_ids),
        bars=_bars(evidence.filter(kind=alarm.kind), own_ids, form.cleaned_data),
        photo_count=len(photo_ids),
        photos=sorted(photos, key=lambda photo: photo.id != alarm.shown_id),
        ticked=[p.capture_id for p in photos if p.capture_id and p.capture_id in ticked],
        aside=list(evidence.filter(id__in=[each[-1] for each in ids.values()])),
    )


def _bars(
    evidence: QuerySet[Prediction], ids: list[int], chosen: dict[str, Any]
) -> list[Prediction]:
    if not ids:
        return []
    sample = spread(ids, BARS)
    ends = [chosen[end] for end in ("start", "end") if chosen.get(end)]
    return list(evidence.filter(Q(id__in=sample) | Q(end__in=ends)))
