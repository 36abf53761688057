"""Labels that disagree on whether some data is healthy, and settling which is right."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Max, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from feedback.baselines import learning
from feedback.labelling import overlaps, successors
from feedback.labelling.overlaps import Overlap
from feedback.models import Label
from feedback.reviewing import reviews
from ml_core.results import Kind
from plant import audit, events, machines, people
from plant.errors import Conflict
from plant.models import Action, Role, User

# By machine: the state of its labels, and their disputes. Labels are never edited.
_known: dict[int, tuple[object, list[Overlap]]] = {}


@dataclass(frozen=True)
class Contradiction:
    healthy_id: int
    other_id: int
    overlaps: list[Overlap]  # each with the healthy label's claim first


def unsettled() -> list[Contradiction]:
    """Only the machines whose labels have changed since the last time are looked through."""
    teaching = Label.objects.teaching()
    vouched = teaching.filter(statement=Label.Statement.NORMAL).values("machine")
    by_machine = teaching.filter(machine__in=vouched).order_by().values_list("machine")
    states = {row[0]: row for row in by_machine.annotate(Count("id"), Sum("id"), Max("created_at"))}
    changed = [id for id in states if id not in _known or _known[id][0] != states[id]]
    if changed:
        found = defaultdict(list)
        for dispute in overlaps.disputes(teaching.filter(machine__in=changed)):
            found[dispute.first.machine_id].append(dispute)
        _known.update({id: (states[id], found[id]) for id in changed})
    return by_labels(dispute for id in states for dispute in _known[id][1])


def by_labels(disputes: Iterable[Overlap]) -> list[Contradiction]:
    """One for each pair of labels, with the newest statement of a fault first."""
    pairs = defaultdict(list)
    for dispute in disputes:
        pairs[dispute.second.label_id, dispute.first.label_id].append(dispute)
    return [
        Contradiction(healthy_id, other_id, pairs[other_id, healthy_id])
        for other_id, healthy_id in sorted(pairs, reverse=True)
    ]


@transaction.atomic
def settle(wrong: Label, right_ids: Collection[int], *, by: User) -> None:
    """Supersede a label by one that says the same of all but what those others dispute."""
    people.require(by, Role.SUPERVISOR)
    machine = machines.lock(wrong.machine_id)
    holes = defaultdict(list)
    for span, *sides in overlaps.disputes(machine.labels.teaching()):
        for side, rival in (sides, sides[::-1]):
            if side.label_id == wrong.id and rival.label_id in right_ids:
                holes[side.excerpt_id].append(span)
    if not holes:
        raise Conflict(_("One of those labels has changed meanwhile. Look again."))

    Label.objects.filter(id=wrong.id).update(withdrawn_at=timezone.now())
    successors.without(wrong, holes)
    if wrong.review and not wrong.review.labels.accepted().exists():
        reviews.withdraw(wrong.review, by=by, note=_("It contradicted a label that was right."))
    said = ", ".join(map(str, wrong.faults.all())) or wrong.get_statement_display()
    detail = _("The label “%(said)s” was wrong where it was disputed.") % {"said": said}
    audit.record(Action.SETTLED, wrong, by=by, detail=detail)
    learning.consider([machine], Kind(wrong.kind))
    events.publish(events.Topic.MACHINE, machine.id)
