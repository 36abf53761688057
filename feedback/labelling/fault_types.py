"""How much is known of each fault type, and renaming and merging them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, QuerySet, prefetch_related_objects
from django.utils.translation import gettext as _

from detection import costs
from detection.models import Alarm, ModelVersion, Prediction
from feedback.models import Label, Review
from ml_core.errors import Refusal
from ml_core.holdout import MIN_EPISODES
from ml_core.results import Verdict
from plant import audit, events, faults, machines, people
from plant.errors import Conflict
from plant.models import Action, Capture, FaultType, Machine, Role, User


@dataclass(frozen=True)
class Standing:
    fault: FaultType
    former_names: list[str]
    episodes: int
    machines: list[str]
    live: bool  # whether a live version names it

    @property
    def too_few(self) -> bool:
        return self.episodes < MIN_EPISODES


def standings(of: Sequence[FaultType]) -> list[Standing]:
    episodes: dict[int, dict[str, int]] = defaultdict(dict)  # by fault, then by machine
    prefetch_related_objects(of, "former")
    labels = Label.objects.accepted().filter(faults__in=of).order_by()
    counted = labels.values_list("faults", "machine").annotate(Count("episode", distinct=True))
    names = dict(Machine.objects.values_list("id", "name"))
    for fault_id, machine_id, count in counted:
        episodes[fault_id][names[machine_id]] = count
    live = ModelVersion.objects.filter(deployments__isnull=False).values_list("faults", flat=True)
    named = faults.current(name for each in live for name in each)
    return [
        Standing(
            fault,
            [former.name for former in fault.former.all()],
            sum(episodes[fault.id].values()),
            sorted(episodes[fault.id]),
            fault.name in named,
        )
        for fault in of
    ]


@transaction.atomic
def rename(fault: FaultType, name: str, *, by: User) -> None:
    """Give it a new name, or one that it had before."""
    people.require(by, Role.SUPERVISOR)
    _lock(fault)
    old, new = fault.name, "".join(faults.spelled([name]))
    if new in ("", old):
        raise Refusal(_("Give “%(name)s” a name that differs from this one.") % {"name": old})
    if taken := FaultType.objects.filter(name=new).exclude(replaced_by=fault).first():
        raise Refusal(
            _("“%(name)s” already means %(other)s. If they are one fault, merge them.")
            % {"name": new, "other": taken.replaced_by}
            if taken.replaced_by
            else _("There is already a “%(name)s”. If they are one fault, merge them.")
            % {"name": new}
        )
    fault.former.filter(name=new).delete()
    fault.name = new
    fault.save(update_fields=["name"])
    FaultType.objects.create(name=old, replaced_by=fault)
    _announce(Action.FAULT_RENAMED, old, fault, by)


@transaction.atomic
def merge(fault: FaultType, into: FaultType, *, by: User) -> None:
    """Make one type of two. Missing it costs what the dearer of them did."""
    people.require(by, Role.SUPERVISOR)
    _lock(fault, into)
    if fault == into:
        raise Refusal(_("Choose another fault type to merge it into."))
    usual = costs.sheet().miss
    into.miss_cost = max(into.miss_cost, fault.miss_cost, key=lambda cost: cost or usual)
    into.save(update_fields=["miss_cost"])
    into.labels.add(*fault.labels.values_list("id", flat=True))
    fault.labels.clear()
    fault.former.update(replaced_by=into)  # so that no former name leads to another
    fault.replaced_by, fault.miss_cost = into, None
    fault.save()
    costs.rank_queue()
    _announce(Action.FAULTS_MERGED, fault.name, into, by)


def _lock(*types: FaultType) -> None:
    """Any machine's records may hold these names."""
    machines.lock_plant()
    for fault in types:
        fault.refresh_from_db()
        if fault.replaced_by:
            said = {"old": fault, "new": fault.replaced_by}
            raise Conflict(_("“%(old)s” has already become “%(new)s”.") % said)


def _announce(action: Action, old: str, fault: FaultType, by: User) -> None:
    # Verdicts too: an open alarm weighs the next one with them, and would alert to the old name.
    for model in (Prediction, Capture):
        # With the machines named, an index finds them among the millions that are normal.
        named = model.objects.filter(machine__in=Machine.objects.all(), verdict=Verdict.FAULT)
        _respell(named, "faults", old, fault.name)
    _respell(Review.objects.all(), "faults", old, fault.name)
    for field in ("faults", "alerted_faults"):
        _respell(Alarm.objects.all(), field, old, fault.name)
    audit.record(action, fault, by=by, detail=f"{old} \N{RIGHTWARDS ARROW} {fault}")
    events.publish(events.Topic.ALARM, 0)


def _respell(rows: QuerySet, field: str, old: str, new: str) -> None:
    """One update for each list of names that holds the old one, however many rows have it."""
    for names in list(rows.order_by().values_list(field, flat=True).distinct()):
        if old in names:
            rows.filter(**{field: names}).update(**{field: sorted({*names} - {old} | {new})})
