"""Past alarms that looked like this one, and how each ended."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from detection.models import Alarm
from explain import likeness
from explain.models import Explanation
from explain.signatures import Signature
from feedback.models import Review

MOST_SHOWN = 4
ALIKE = 0.8  # the least cosine; well above what only puts two alarms into one group
# Of the machine's own alarms, and again of its type's. These keep the time the same in any plant.
MOST_SEARCHED, MOST_COMPARED = 2000, 150


@dataclass(frozen=True)
class Case:
    alarm: Alarm
    review: Review | None


def like(alarm: Alarm) -> list[Case]:
    """This machine's first and then its type's, each with the most alike first."""
    explained = Explanation.objects.filter(prediction=alarm.shown_id or 0)
    if not (signature := explained.values_list("signature", flat=True).first()):
        return []
    machine, earlier = alarm.machine, Alarm.objects.filter(id__lt=alarm.id)
    ids = _alike(signature, earlier.filter(machine=machine), alarm)
    if machine.type and len(ids) < MOST_SHOWN:
        others = earlier.filter(machine__type__iexact=machine.type).exclude(machine=machine)
        ids += _alike(signature, others, alarm)
    ids = ids[:MOST_SHOWN]
    alarms = Alarm.objects.select_related("machine").in_bulk(ids)
    answers = Review.objects.filter(alarm__in=ids, state=Review.State.ACCEPTED)
    reviews = {review.alarm_id: review for review in answers}
    return [Case(alarms[id], reviews.get(id)) for id in ids]


def _alike(signature: Signature, among: QuerySet[Alarm], alarm: Alarm) -> list[int]:
    """Those that look like it, and those that turned out to be the fault that it names."""
    answer = Review.objects.filter(alarm=OuterRef("id"), state=Review.State.ACCEPTED)
    newest = Alarm.objects.filter(id__in=list(among.values_list("id", flat=True)[:MOST_SEARCHED]))
    ended = newest.filter(Exists(answer) | ~Q(closed_by=None), kind=alarm.kind, data_problem=False)
    ended = ended.annotate(said=Subquery(answer.values("faults")[:1]))
    rows = ended.values_list("id", "shown__explanation__signature", "found", "said")[:MOST_COMPARED]
    signatures = {id: theirs for id, theirs, *_names in rows if theirs}
    named = {id for id, _theirs, found, said in rows if {*(found or said or ())} & {*alarm.faults}}
    points = likeness.vectors([signature, *signatures.values()])
    cosines = dict(zip(signatures, points[1:] @ points[0], strict=True))
    alike = (id for id in cosines if cosines[id] >= ALIKE or id in named)
    return sorted(alike, key=lambda id: -cosines[id])
