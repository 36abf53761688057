"""Saying which of a machine's readings are healthy. Nothing else joins a baseline unreviewed."""

from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import deployments
from feedback import labels, learning
from feedback.models import Excerpt, Label
from ml_core import spans
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Span
from ml_core.results import Kind
from plant import audit, events, machines, people
from plant.errors import Conflict
from plant.models import Action, Import, Machine, Role, User
from plant.stored import Stored

SETTLED = timedelta(days=7)


@dataclass(frozen=True)
class Standing:
    """How much the live baseline rests on, and how much there is to offer a fuller one."""

    learned_s: float
    stored_s: float

    @property
    def provisional(self) -> bool:
        return self.learned_s < SETTLED.total_seconds()

    @property
    def fuller_is_ready(self) -> bool:
        return self.provisional and self.stored_s >= SETTLED.total_seconds()


def standing(machine: Machine) -> Standing | None:
    if not (version := deployments.live_version(machine, Kind.SENSORS)):
        return None
    learned = version.run.learned.filter(machine=machine, statement=NORMAL)
    first_s, last_s = Stored(machine.id).span() or (0, 0)
    return Standing(sum(end - start for start, end in _covered(learned)), last_s - first_s)


@transaction.atomic
def declare(machine: Machine, span: Span, *, by: User) -> Label:
    """Vouch for a stretch, less what is suspect, was in alarm or is labelled otherwise."""
    people.require(by, Role.SUPERVISOR)
    machines.lock(machine.id)
    if machine.imports.filter(status=Import.Status.DONE, quality__isnull=True).exists():
        raise Conflict(_("An import is still being checked for suspect stretches. Try again soon."))
    kept = list(spans.without(span, doubts(machine)))
    label = labels.on_readings(Stored(machine.id), kept, [NORMAL], Label.Source.DECLARED, by)
    if label is None:
        raise Refusal(_("There are no readings in that time, apart from any that are left out."))
    audit.record(Action.DECLARED_HEALTHY, label, by=by, detail=_period(label))
    learning.consider([machine], Kind.SENSORS)
    events.publish(events.Topic.MACHINE, machine.id)
    return label


@transaction.atomic
def strike(label: Label, *, by: User) -> None:
    """Withdraw a healthy stretch. What is live stays so until it is retrained."""
    people.require(by, Role.SUPERVISOR)
    standing = Label.objects.accepted().filter(id=label.id, kind=Kind.SENSORS, review=None)
    if not standing.update(withdrawn_at=timezone.now()):
        raise Conflict(_("That label has already been withdrawn."))
    audit.record(Action.LABEL_WITHDRAWN, label, by=by, detail=_period(label))
    events.publish(events.Topic.MACHINE, label.machine_id)


def doubts(machine: Machine) -> list[Span]:
    """The stretches that a declaration leaves out."""
    imported = machine.imports.filter(status=Import.Status.DONE)
    said = machine.labels.accepted().filter(kind=Kind.SENSORS)
    vouched_for = _covered(said.filter(statement=NORMAL, source=Label.Source.IMPORT))
    suspect = (span for table in imported for span in suspects(table))
    return [
        *(part for span in suspect for part in spans.without(span, vouched_for)),
        *_covered(said.exclude(statement=NORMAL)),
        *labels.in_alarm(machine),
    ]


def suspects(table: Import) -> list[Span]:
    return [tuple(suspect["span"]) for suspect in (table.quality or {}).get("suspects", [])]


def _covered(by: QuerySet[Label]) -> list[Span]:
    return spans.joined(e.span for e in Excerpt.objects.filter(label__in=by) if e.span)


def _period(label: Label) -> str:
    start, end = (f"{timezone.localtime(t):%Y-%m-%d %H:%M}" for t in (label.start, label.end))
    return _("%(start)s to %(end)s") % {"start": start, "end": end}
