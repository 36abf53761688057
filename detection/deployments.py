"""Which version is live where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache
from django.conf import settings
from django.db.models import Max, Min, Q
from django.utils import timezone

from detection import costs
from detection.models import Deployment, ModelVersion, Pricing
from ml_core import storage
from ml_core.results import Kind
from plant import captures, events, jobs, machines, memory, readings
from plant.models import Capture, Machine

WAITED = timedelta(hours=1)  # readings fed this long before a first baseline are judged by it
MODELS_SHARE, BESIDE_WEIGHTS_BYTES = 0.1, 100_000  # of the memory, for each worker's models


class Loaded(NamedTuple):
    model: Any
    size: int  # bytes


# Each machine may have a version of its own, and they take turns.
loaded: LRUCache[Path, Loaded] = LRUCache(MODELS_SHARE * memory.total_bytes(), lambda m: m.size)


def live_version(machine: Machine, kind: str) -> ModelVersion | None:
    live = ModelVersion.objects.filter(deployments__machine=machine, deployments__kind=kind)
    return live.first()


def by_machine(deployed: Iterable[Deployment]) -> dict[str, int]:
    """The ids of their versions by those of their machines, as JSON keeps them."""
    return {str(each.machine_id): each.version_id for each in deployed}


@dataclass(frozen=True)
class Live:
    """What judges a machine's data of one kind just now."""

    version: ModelVersion
    pricing: Pricing
    model: Any


def on(machine_ids: Iterable[int], kind: str) -> list[Deployment]:
    found = Deployment.objects.filter(machine__in=machine_ids, kind=kind)
    return list(found.select_related("machine", "version"))


def live(deployed: Sequence[Deployment]) -> dict[int, Live]:
    """By machine, of some that `on` has just given."""
    return {
        each.machine_id: Live(each.version, priced, load(each.version.folder).priced(priced.costs))
        for each, priced in zip(deployed, costs.pricings(deployed), strict=True)
    }


def deploy(version: ModelVersion, to: Iterable[Machine]) -> None:
    """Make a version live, from the next job on. Runs in the caller's transaction."""
    locked = machines.lock_all(each.id for each in to)
    version.shadows.filter(machine__in=locked, ended_at=None).update(ended_at=timezone.now())
    before = Deployment.objects.filter(machine__in=locked, kind=version.kind)
    deployed = {each.machine_id: each for each in before}
    for machine in locked.values():
        first = Deployment(machine=machine, kind=version.kind, version=version)
        deployment = deployed.get(machine.id, first)
        # Going back forgets what came after, so that a second rollback never returns to it.
        line = [*deployment.earlier, deployment.version_id, version.id]
        deployment.version, deployment.earlier = version, line[: line.index(version.id)]
        deployment.save()
        if version.kind != Kind.SENSORS:
            score_what_waited(machine, version.kind)
        elif deployment is first:
            _score_readings_that_waited(machine)
    version.first_live_at = version.first_live_at or timezone.now()
    version.save(update_fields=["first_live_at"])
    events.publish(events.Topic.MODEL, version.id)


def load(folder: Path) -> Any:
    if folder in loaded:
        return loaded[folder].model
    from ml_core import model  # only workers come here; the web process stays light

    found = model.load(folder, device=settings.DEVICE)
    size = (folder / storage.WEIGHTS).stat().st_size + BESIDE_WEIGHTS_BYTES
    loaded[folder] = Loaded(found, min(size, int(loaded.maxsize)))
    return found


def score_what_waited(machine: Machine, kind: str) -> None:
    """Queue every capture that lacks a verdict, but for those that a feed sent to learn from."""
    unjudged = machine.captures.filter(kind=kind, verdict="")
    waiting = unjudged.exclude(source=Capture.Source.FEED, status=Capture.Status.SCORED)
    imported = Q(source__in=Capture.IMPORTED)
    ids = waiting.order_by("id").values_list("id", flat=True)
    jobs.enqueue(captures.SCORE, *ids.exclude(imported))
    jobs.enqueue(captures.SCORE, *ids.filter(imported), backlog=True)
    waiting.update(status=Capture.Status.QUEUED)


def _score_readings_that_waited(machine: Machine) -> None:
    readings.wake(machine.id, imported=True)
    lately = machine.blocks.filter(origin=None, received_at__gt=timezone.now() - WAITED)
    fed = lately.aggregate(first=Min("start_s"), last=Max("end_s"))
    if fed["last"]:
        readings.owe(machine, (max(fed["first"], fed["last"] - 24 * 3600), fed["last"]))
