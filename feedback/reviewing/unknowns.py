"""Groups of similar alarms that have no name yet, and naming them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from detection.models import Alarm
from explain import explanations, likeness
from explain.signatures import Signature
from feedback.models import Review
from feedback.reviewing import reviews
from ml_core.errors import Refusal
from ml_core.results import Verdict
from plant import faults as fault_names
from plant import people
from plant.errors import Conflict
from plant.models import Role, User

MOST_GROUPED = 500  # the newest of a family. As these are named, older ones take their places


@dataclass(frozen=True)
class Family:
    """Alarms that can be compared: of one kind of signal, on machines of one type."""

    kind: str
    machine_type: str

    @classmethod
    def of(cls, alarm: Alarm) -> "Family":
        return cls(alarm.kind, alarm.machine.type)


@dataclass(frozen=True)
class Member:
    signature: Signature
    id: int  # the alarm's
    shown_id: int
    machine: str
    started_at: datetime
    summary: str
    decision: str | None  # of its answer, if it has one


@dataclass(frozen=True)
class Group:
    number: int
    members: list[Member]  # the most typical first

    @property
    def machines(self) -> list[str]:
        return sorted({member.machine for member in self.members})

    @property
    def latest(self) -> datetime:
        return max(member.started_at for member in self.members)


def unnamed() -> QuerySet[Alarm]:
    """Unknown alarms that no one has named, or overridden."""
    standing = Review.objects.filter(alarm=OuterRef("id"), state__in=Review.STANDING)
    settled = standing.filter(Q(decision=Review.Decision.OVERRIDE) | ~Q(faults=[]))
    return Alarm.objects.filter(~Exists(settled), verdict=Verdict.UNKNOWN, data_problem=False)


def families() -> dict[Family, int]:
    """Each with its number of unnamed alarms, the largest first."""
    counts = unnamed().values_list("kind", "machine__type").annotate(count=Count("id"))
    ordered = counts.order_by("-count", "machine__type", "kind")
    return {Family(kind, machine_type): count for kind, machine_type, count in ordered}


def groups(family: Family) -> list[Group]:
    """Of the newest alarms that have been explained."""
    answer = Review.objects.filter(alarm=OuterRef("id"), state=Review.State.ACCEPTED)
    explained = unnamed().filter(
        kind=family.kind, machine__type=family.machine_type, shown__explanation__isnull=False
    )
    rows = list(
        explained.values_list(
            *("id", "shown", "machine__name", "started_at", "shown__explanation__summary"),
            Subquery(answer.values("decision")),
        )[:MOST_GROUPED]
    )
    if not rows:
        return []
    signatures = explanations.signatures_of([row[1] for row in rows])
    members = [Member(signature, *row) for signature, row in zip(signatures, rows, strict=True)]
    return [
        Group(number, [members[index] for index in group])
        for number, group in enumerate(likeness.groups(likeness.vectors(signatures)), start=1)
    ]


def name(
    alarms: Sequence[Alarm], faults: Iterable[str], *, by: User, seen_through: int
) -> list[Alarm]:
    """Confirm each as these faults. Returns those that were answered, or changed, meanwhile."""
    people.require(by, Role.SUPERVISOR)
    if not (names := fault_names.tidy(faults)):
        raise Refusal(_("Give the fault a name."))
    if not alarms:
        raise Refusal(_("Tick at least one alarm."))
    passed_over = []
    for alarm in alarms:  # each in its own transaction, so that scoring never waits long
        try:
            reviews.name(alarm, names, by=by, seen_through=seen_through)
        except Conflict:
            passed_over.append(alarm)
    return passed_over
