"""Putting a version live, or back."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from detection import deployments
from detection.models import Deployment, ModelVersion
from feedback.models import Rebaseline, TrainingRun
from plant import audit, people
from plant.errors import Conflict
from plant.machines import lock_all
from plant.models import Action, Machine, Role, User


def objection(version: ModelVersion) -> str:
    """Why promoting it needs a reason, if it does. Going back to a version seldom does."""
    others = version.machines.exclude(deployments__version=version)
    if others.exists() and not others.exclude(id__in=spared(version)).exists():
        return _("It would undo what was decided about a baseline since it was trained.")
    compared = version.run.comparison
    if version.first_live_at or compared is None:
        return ""
    if version.run.gate != TrainingRun.Gate.PASSED:
        return compared["why"]
    live = Deployment.objects.filter(kind=version.kind, machine__in=version.machines.all())
    if deployments.by_machine(live) != compared["against"]:
        return _("Another version has gone live since this one was compared.")
    return ""


def spared(version: ModelVersion) -> QuerySet[Machine]:
    """Its machines whose baseline was replaced, or put back, after it was trained."""
    trained_at = version.run.created_at
    since = Rebaseline.objects.filter(
        Q(state=Rebaseline.State.ACCEPTED)
        | Q(state=Rebaseline.State.ROLLED_BACK, created_at__lt=trained_at),
        kind=version.kind,
        decided_at__gt=trained_at,
    )
    return version.machines.filter(id__in=since.exclude(run=version.run).values("machine"))


@transaction.atomic
def promote(version: ModelVersion, *, by: User, reason: str = "") -> None:
    """Make a version live on all its machines. Promoting an earlier one is the rollback."""
    people.require(by, Role.ADMIN)
    _lock(version)
    if Rebaseline.objects.filter(run=version.run).exclude(state=Rebaseline.State.ACCEPTED).exists():
        raise Conflict(_("This is a proposed baseline, which goes live only by being accepted."))
    others = version.machines.exclude(deployments__version=version)
    if not (changing := list(others.exclude(id__in=spared(version)) or others)):
        return
    if (why := objection(version)) and not reason.strip():
        raise Conflict(
            _("Version %(id)d needs a reason to be promoted. %(why)s")
            % {"id": version.id, "why": why}
        )
    action = Action.ROLLED_BACK if version.first_live_at else Action.PROMOTED
    _deploy(version, changing, action, by, reason.strip())


@transaction.atomic
def roll_back(version: ModelVersion, *, by: User, machines: Sequence[Machine] = ()) -> None:
    """Put back what it replaced: on some machines, or wherever it is live."""
    people.require(by, Role.ADMIN)
    if Rebaseline.objects.filter(run=version.run).exists():
        raise Conflict(_("This is a new baseline. Roll it back on its own page."))
    _lock(version)
    live = replacements(version).filter(**{"machine__in": machines} if machines else {})
    if not live or len(live) < len(set(machines)):
        raise Conflict(
            _("Version %(id)d is not live there, or replaced nothing.") % {"id": version.id}
        )
    going = defaultdict(list)
    for deployment in live:
        going[deployment.earlier[-1]].append(deployment.machine)
    for earlier in ModelVersion.objects.filter(id__in=going):
        where = ", ".join(machine.name for machine in going[earlier.id])
        _deploy(earlier, going[earlier.id], Action.ROLLED_BACK, by, where)


def replacements(version: ModelVersion) -> QuerySet[Deployment]:
    """Where it is live in place of another."""
    return version.deployments.exclude(earlier=[]).select_related("machine").order_by("machine")


def _lock(version: ModelVersion) -> None:
    """So that what is live cannot change between the checks and the change."""
    lock_all(version.machines.values_list("id", flat=True))


def _deploy(
    version: ModelVersion, to: Sequence[Machine], action: Action, by: User, note: str
) -> None:
    deployments.deploy(version, to)
    detail = ": ".join(filter(None, [str(version), note]))
    audit.record(action, version, by=by, detail=detail)
