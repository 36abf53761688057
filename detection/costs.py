"""What this plant says that mistakes cost, and what follows at once when it says otherwise."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

from django.db import transaction
from django.utils.translation import gettext as _

from detection import episodes
from detection.models import Alarm, Deployment, PlantCosts, Pricing
from ml_core.costs import Costs
from ml_core.errors import Refusal
from plant import audit, events, faults, machines, people
from plant.models import Action, FaultType, Machine, Role, User

WIDEST_RATIO = 10_000  # of a miss to a false alarm, either way


@dataclass(frozen=True)
class Sensitivity:
    alarms_per_week: float | None = None  # that someone asked for, on healthy history
    limit: float = 1.0  # which that came to. It stays as it is, however often the machine alarms


@dataclass(frozen=True)
class Sheet:
    """Costs are in any one unit, such as the plant's money or minutes."""

    false_alarm: float
    miss: float
    by_fault: dict[str, float]  # of those that have a cost of their own
    criticality: dict[int, float]  # by machine
    sensitivity: dict[int, Sensitivity] = field(default_factory=dict)  # by deployment
    former: dict[str, str] = field(default_factory=dict)  # names that live models may still give

    def of(self, machine_id: int | None = None, deployment_id: int | None = None) -> Costs:
        scale = self.criticality.get(machine_id or 0, 1) / self.false_alarm
        known = {
            old: self.by_fault[now] for old, now in self.former.items() if now in self.by_fault
        }
        by_fault = {name: cost * scale for name, cost in (self.by_fault | known).items()}
        limit = self.sensitivity.get(deployment_id or 0, Sensitivity()).limit
        return Costs(self.miss * scale, by_fault, limit)


def sheet(machine_id: int | None = None) -> Sheet:
    """As it stands: for the whole plant, or with one machine alone."""
    chosen = Machine.objects.filter(id=machine_id) if machine_id else Machine.objects.all()
    return _sheet(chosen.only("criticality"), Deployment.objects.filter(machine__in=chosen))


def _sheet(chosen: Iterable[Machine], deployed: Iterable[Deployment]) -> Sheet:
    plant = PlantCosts.objects.first() or PlantCosts()
    types = list(FaultType.objects.values_list("name", "miss_cost", "replaced_by__name"))
    return Sheet(
        plant.false_alarm,
        plant.miss,
        {name: cost for name, cost, now in types if cost and not now},
        {machine.id: machine.criticality for machine in chosen},
        {d.id: Sensitivity(d.alarms_per_week, d.limit) for d in deployed},
        {name: now for name, _cost, now in types if now},
    )


def pricing(deployment: Deployment) -> Pricing:
    """The record of the costs that a deployment decides by now, for its predictions to name."""
    return pricings([Deployment.objects.select_related("machine").get(id=deployment.id)])[0]


def pricings(deployed: Sequence[Deployment]) -> list[Pricing]:
    """The same of several, which have just been read with their machines."""
    if not deployed:
        return []
    now = _sheet((each.machine for each in deployed), deployed)
    texts = [json.dumps(asdict(now.of(d.machine_id, d.id)), sort_keys=True) for d in deployed]
    found = {
        text: Pricing.objects.get_or_create(
            digest=hashlib.sha256(text.encode()).hexdigest(), defaults={"values": json.loads(text)}
        )[0]
        for text in set(texts)
    }
    return [found[text] for text in texts]


def rank(alarm: Alarm, by: Sheet | None = None) -> None:
    """Set an alarm's expected cost and priority from how likely each of its faults is."""
    costs = (by or sheet(alarm.machine_id)).of(alarm.machine_id)
    alarm.expected_cost = max(p * costs.of(name) for name, p in alarm.chances.items())
    alarm.priority = episodes.priority(alarm.expected_cost)


def rank_queue() -> None:
    now = sheet()
    for alarm in Alarm.objects.listed().filter(data_problem=False).exclude(chances={}):
        rank(alarm, now)
        alarm.save(update_fields=["expected_cost", "priority"])
        events.publish(events.Topic.ALARM, alarm.id)


def check(new: Sheet) -> None:
    misses = [new.miss, *new.by_fault.values()]
    scales = [value / new.false_alarm for value in new.criticality.values()] or [
        1 / new.false_alarm
    ]
    if max(misses) * max(scales) > WIDEST_RATIO or min(misses) * min(scales) < 1 / WIDEST_RATIO:
        raise Refusal(
            _("A miss, with its criticality, must be within %(ratio)s times a false alarm.")
            % {"ratio": f"{WIDEST_RATIO:,}"}
        )


@transaction.atomic
def save(new: Sheet, *, by: User) -> None:
    """It holds from the next verdict on, and puts the queue in its new order now."""
    people.require(by, Role.SUPERVISOR)
    machines.lock_plant()
    check(new)
    if not (changes := _changes(old := sheet(), new)):
        return
    values = {"false_alarm": new.false_alarm, "miss": new.miss}
    plant, _created = PlantCosts.objects.update_or_create(id=1, defaults=values)
    for fault in faults.in_use():
        FaultType.objects.filter(id=fault.id).update(miss_cost=new.by_fault.get(fault.name))
    for id, criticality in new.criticality.items() - old.criticality.items():
        Machine.objects.filter(id=id).update(criticality=criticality)
    for id, sensitivity in new.sensitivity.items() - old.sensitivity.items():
        Deployment.objects.filter(id=id).update(**asdict(sensitivity))
    rank_queue()
    audit.record(Action.COSTS_CHANGED, plant, by=by, detail="; ".join(changes))


def _changes(old: Sheet, new: Sheet) -> list[str]:
    names = dict(Machine.objects.values_list("id", "name"))
    deployed = {d.id: f"{names[d.machine_id]}, {d.kind}" for d in Deployment.objects.all()}

    def lines(of: Sheet) -> dict[str, str]:
        return {
            _("a false alarm"): f"{of.false_alarm:g}",
            _("a miss"): f"{of.miss:g}",
            **{_("missing %s") % name: f"{cost:g}" for name, cost in of.by_fault.items()},
            **{_("criticality of %s") % names[id]: f"{c:g}" for id, c in of.criticality.items()},
            **{
                _("limit of %s") % deployed.get(id): f"{s.limit:g} ({s.alarms_per_week or '-'})"
                for id, s in of.sensitivity.items()
            },
        }

    before, after = lines(old), lines(new)
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    return [f"{name}: {before.get(name, '-')} → {after.get(name, '-')}" for name in changed]
