"""Saying which of a machine's readings are healthy. Nothing else joins a baseline unreviewed."""

from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Max, Min, OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models import Deployment, Prediction
from feedback.baselines import learning
from feedback.labelling import labels
from feedback.models import Excerpt, Label, Rebaseline
from ml_core import spans
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Span
from ml_core.results import Kind
from plant import audit, events, machines, people
from plant.errors import Conflict
from plant.models import Action, Import, Machine, Role, User
from plant.stored import Stored

SETTLED, GAP = timedelta(days=7), timedelta(days=1)


@dataclass(frozen=True)
class Standing:
    """How much a live baseline rests on, and how much there is to offer a fuller one."""

    kind: str
    learned_s: float
    stored: Span  # since its last repair, if it was re-baselined then
    fuller_is_ready: bool

    @property
    def provisional(self) -> bool:
        return self.learned_s < SETTLED.total_seconds()


def standing(live: Deployment, stored: Span | None) -> Standing:
    """`stored` is from the machine's first data of that kind to its last."""
    learned = Label.objects.filter(
        learned_by__version=live.version_id, machine=live.machine_id, statement=NORMAL
    )
    if live.kind == Kind.SENSORS:
        learned_s = _with_data_s(live.machine, covered(learned))
    else:  # captures are samples of the time between them
        ends = learned.exclude(source__in=Label.NEW_NORMALS).aggregate(a=Min("start"), b=Max("end"))
        learned_s = (ends["b"] - ends["a"]).total_seconds() if ends["a"] else 0
    renewed = Rebaseline.objects.filter(
        machine=live.machine_id,
        kind=live.kind,
        reason=Rebaseline.Reason.REPAIR,
        state=Rebaseline.State.ACCEPTED,
    ).aggregate(at=Max("start"))["at"]
    first_s, last_s = stored or (0, 0)
    since = max(first_s, renewed.timestamp() if renewed else 0), last_s
    week_s = SETTLED.total_seconds()
    ready = learned_s < week_s <= since[1] - since[0]
    if ready and live.kind == Kind.SENSORS:  # only then is it worth reading its whole history
        ready = _with_data_s(live.machine, [since]) >= week_s
    return Standing(live.kind, learned_s, since, ready)


def _with_data_s(machine: Machine, stretches: list[Span]) -> float:
    """How long they last, less every gap of over a day in the machine's readings."""
    if not stretches:
        return 0
    blocks = machine.blocks.filter(end_s__gte=stretches[0][0], start_s__lte=stretches[-1][1])
    held = spans.joined(blocks.order_by().values_list("start_s", "end_s"), GAP.total_seconds())
    gaps = [gap for stretch in stretches for gap in spans.without(stretch, held)]
    return sum(b - a for a, b in stretches) - sum(b - a for a, b in gaps)


def stored_span(machine: Machine, kind: str) -> Span | None:
    """From its first data of a kind that has a place in time, to its last."""
    if kind == Kind.SENSORS:
        return Stored(machine.id).span()
    ends = Prediction.objects.filter(machine=OuterRef("id"), kind=kind, history=False).values("end")
    first, last = (
        Machine.objects.filter(id=machine.id)
        .values_list(Subquery(ends.order_by("end")[:1]), Subquery(ends.order_by("-end")[:1]))
        .get()
    )
    return first and (first.timestamp(), last.timestamp())


@transaction.atomic
def declare(machine: Machine, span: Span, *, by: User) -> Label:
    """Vouch for a stretch, less what is suspect, was in alarm or is labelled otherwise."""
    people.require(by, Role.SUPERVISOR)
    machines.lock(machine.id)
    require_surveyed(machine)
    kept = list(spans.without(span, doubts(machine)))
    label = labels.on_readings(Stored(machine.id), kept, [NORMAL], Label.Source.DECLARED, by)
    if label is None:
        raise Refusal(_("There are no readings in that time, apart from any that are left out."))
    audit.record(Action.DECLARED_HEALTHY, label, by=by, detail=audit.period(label.start, label.end))
    learning.consider([machine], Kind.SENSORS)
    events.publish(events.Topic.MACHINE, machine.id)
    return label


@transaction.atomic
def strike(label: Label, *, by: User) -> None:
    """Withdraw a healthy stretch. What is live stays so until it is retrained."""
    people.require(by, Role.SUPERVISOR)
    machines.lock(label.machine_id)
    standing = Label.objects.accepted().filter(id=label.id, kind=Kind.SENSORS, review=None)
    if not standing.update(withdrawn_at=timezone.now()):
        raise Conflict(_("That label has already been withdrawn."))
    audit.record(Action.LABEL_WITHDRAWN, label, by=by, detail=audit.period(label.start, label.end))
    events.publish(events.Topic.MACHINE, label.machine_id)


def require_surveyed(machine: Machine) -> None:
    if machine.imports.filter(status=Import.Status.DONE, quality__isnull=True).exists():
        raise Conflict(_("An import is still being checked for suspect stretches. Try again soon."))


def doubts(machine: Machine) -> list[Span]:
    """The stretches that a declaration leaves out."""
    return [*blemishes(machine), *labels.in_alarm(machine)]


def blemishes(machine: Machine) -> list[Span]:
    """The readings that look suspect, or that someone has said are not healthy."""
    said = machine.labels.accepted().filter(kind=Kind.SENSORS)
    vouched_for = covered(said.filter(statement=NORMAL, source=Label.Source.IMPORT))
    return [
        *(part for span in all_suspects(machine) for part in spans.without(span, vouched_for)),
        *covered(said.exclude(statement=NORMAL)),
    ]


def all_suspects(machine: Machine) -> list[Span]:
    imported = machine.imports.filter(status=Import.Status.DONE)
    return [span for table in imported for span in suspects(table)]


def suspects(table: Import) -> list[Span]:
    return [tuple(suspect["span"]) for suspect in (table.quality or {}).get("suspects", [])]


def covered(by: QuerySet[Label]) -> list[Span]:
    return spans.joined(e.span for e in Excerpt.objects.filter(label__in=by) if e.span)
