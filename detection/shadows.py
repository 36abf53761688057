"""Trying a version on live data before it goes live.

A shadow follows the stored predictions, among the heatmaps' backlog. So it sees what the live
version saw, and neither its cost nor its crash can delay a verdict.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import costs, deployments
from detection.models import LIVE, Disagreement, Feed, ModelVersion, Prediction, Shadow
from ml_core import results
from ml_core.evaluation.cases import Outcome
from ml_core.results import FLAGGED, Kind
from plant import audit, events, faults, jobs, machines, people
from plant.captures import EARLIEST
from plant.errors import Conflict
from plant.models import Action, Machine, Role, User

FOLLOW = "explain.shadow"
AT_ONCE = {Kind.SOUND: 20, Kind.PHOTO: 4, Kind.SENSORS: 500}  # windows: a third of a second


def could_run_on(version: ModelVersion) -> QuerySet[Machine]:
    watched = version.machines.in_service().filter(deployments__kind=version.kind)
    return watched.exclude(deployments__version=version)


@transaction.atomic
def start(version: ModelVersion, *, by: User) -> None:
    """On each of its machines where it is not live, in place of any other shadow there."""
    people.require(by, Role.ADMIN)
    if not (chosen := list(could_run_on(version))):
        raise Conflict(_("There is no other live version for it to run beside."))
    machines.lock_all(machine.id for machine in chosen)
    running = Shadow.objects.filter(machine__in=chosen, kind=version.kind, ended_at=None)
    running.exclude(version=version).update(ended_at=timezone.now())
    through_id = Prediction.objects.aggregate(id=Max("id"))["id"] or 0
    fed = Feed.objects.filter(machine__in=chosen, kind=version.kind).exclude(latest_at=None)
    latest = dict(fed.values_list("machine", "latest_at"))
    following = set(running.values_list("machine", flat=True))
    if Shadow.objects.bulk_create(
        Shadow(
            version=version,
            machine=machine,
            kind=version.kind,
            through_id=through_id,
            judged_to=latest.get(machine.id) or EARLIEST,
        )
        for machine in chosen
        if machine.id not in following
    ):
        _record(Action.SHADOW_STARTED, version, by)


@transaction.atomic
def stop(version: ModelVersion, *, by: User) -> None:
    people.require(by, Role.ADMIN)
    if version.shadows.filter(ended_at=None).update(ended_at=timezone.now()):
        _record(Action.SHADOW_ENDED, version, by)


def find_work() -> None:
    news = _unseen(*map(OuterRef, ("machine", "kind", "through_id", "judged_to")))
    behind = Shadow.objects.filter(Exists(news), ended_at=None)
    jobs.enqueue(FOLLOW, *behind.values_list("id", flat=True), backlog=True)


def follow(shadow_id: int) -> None:
    shadow = Shadow.objects.select_related("machine", "version").get(id=shadow_id)
    news = _unseen(shadow.machine, shadow.kind, shadow.through_id, shadow.judged_to)
    given = list(news.select_related("capture").order_by("id")[: AT_ONCE[Kind(shadow.kind)]])
    given = list(takewhile(lambda p: not p.awaits_data, given))
    if shadow.ended_at or not given:
        return
    deployment = shadow.machine.deployments.get(kind=shadow.kind)
    priced = costs.sheet(shadow.machine_id).of(shadow.machine_id, deployment.id)
    model = deployments.load(shadow.version.folder).priced(priced)
    found = _judged(model, shadow.machine, [p for p in given if p.has_data and _is_fair(p)])
    # What it cannot judge is a flag that it misses, or else says nothing of it.
    pairs = [(p, own) for p, own in found if p.flagged or (own and own.score is not None)]

    with transaction.atomic():
        machines.lock(shadow.machine_id)
        if not Shadow.objects.filter(id=shadow.id, through_id=shadow.through_id).exists():
            return  # another worker has got there first
        _keep(shadow, pairs)
        shadow.through_id, shadow.windows = given[-1].id, shadow.windows + len(pairs)
        shadow.save(update_fields=["through_id", "judged_to", "windows"])
        events.publish(events.Topic.SHADOW, shadow.version_id)
        if len(given) == AT_ONCE[Kind(shadow.kind)]:
            jobs.enqueue(FOLLOW, shadow.id, backlog=True)


def give_up(shadow_id: int, why: str) -> None:
    Shadow.objects.filter(id=shadow_id).update(ended_at=timezone.now(), error=why)
    events.publish(events.Topic.SHADOW, Shadow.objects.get(id=shadow_id).version_id)


def _unseen(machine: Any, kind: Any, through_id: Any, judged_to: Any) -> QuerySet[Prediction]:
    """The time lets an index be used. Only data that came late is older."""
    fed = Prediction.objects.filter(machine=machine, kind=kind, history=False)
    return fed.filter(end__gt=judged_to - LIVE, id__gt=through_id)


def _is_fair(given: Prediction) -> bool:
    """Whether the verdict was the live model's own, and counted."""
    return given.score is not None and not given.limits and not (given.capture and given.at_rest)


def _judged(
    model: Any, machine: Machine, given: Sequence[Prediction]
) -> Iterator[tuple[Prediction, results.Prediction | None]]:
    if model.kind != Kind.SENSORS or not given:
        yield from ((p, next(model.predict(machine.key, *p.data), None)) for p in given)
        return
    # Its beat may not be the live version's, so its latest verdict by then stands.
    beat_s, last = model.pace(machine.key).beat_s, max(given, key=lambda p: p.end_s)
    span = min(p.end_s for p in given) - beat_s, last.end_s
    windows = list(model.predict(machine.key, last.data[0], span))
    for p in given:
        place = bisect_right(windows, p.end_s, key=lambda window: window.end)
        yield p, windows[place - 1] if place else None


def _keep(shadow: Shadow, pairs: Sequence[tuple[Prediction, results.Prediction | None]]) -> None:
    last, current = shadow.disagreements.filter(end=shadow.judged_to).first(), faults.namer()
    longer = set()

    def told(window: Prediction | results.Prediction) -> Outcome:
        return Outcome(window.verdict in FLAGGED, tuple(current(window.faults)), window.disturbance)

    for given, window in pairs:
        shadow.judged_to = given.end
        live, candidate = told(given), told(window) if window else Outcome(flagged=False)
        said = {"live": live.as_json(), "candidate": candidate.as_json()}
        if live == candidate:
            last = None
        elif last and (last.live, last.candidate) == (*said.values(),) and given.kind != Kind.PHOTO:
            last.end, last.windows = given.end, last.windows + 1
            longer.add(last)
        else:
            way = _way(live, candidate)
            last = shadow.disagreements.create(first=given, end=given.end, way=way, **said)
    Disagreement.objects.bulk_update(longer, ["end", "windows"])


def _way(live: Outcome, candidate: Outcome) -> Disagreement.Way:
    if live.pages == candidate.pages:
        return Disagreement.Way.OTHERWISE
    return Disagreement.Way.LIVE_ALONE if live.pages else Disagreement.Way.SHADOW_ALONE


def _record(action: Action, version: ModelVersion, by: User) -> None:
    audit.record(action, version, by=by, detail=str(version))
    events.publish(events.Topic.SHADOW, version.id)
