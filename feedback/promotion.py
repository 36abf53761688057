"""Putting a version live, or back."""

from django.db import transaction
from django.utils.translation import gettext as _

from detection import deployments
from detection.models import ModelVersion
from feedback.models import TrainingRun
from plant import audit, people
from plant.errors import Conflict
from plant.models import Action, Role, User


def needs_reason(version: ModelVersion) -> bool:
    """Whether promoting it goes against the gate. Going back to a version never does."""
    return version.first_live_at is None and version.run.gate != TrainingRun.Gate.PASSED


@transaction.atomic
def promote(version: ModelVersion, *, by: User, reason: str = "") -> None:
    """Make a version live on all its machines. Promoting an earlier one is the rollback."""
    people.require(by, Role.ADMIN)
    changing = list(version.machines.exclude(deployments__version=version))
    if not changing:
        return
    if needs_reason(version) and not reason.strip():
        raise Conflict(
            _("Version %(id)d has not passed the gate, so give a reason to promote it. %(why)s")
            % {"id": version.id, "why": (version.run.comparison or {}).get("why", "")}
        )
    action = Action.ROLLED_BACK if version.first_live_at else Action.PROMOTED
    deployments.deploy(version, changing)
    detail = ": ".join(filter(None, [_("Version %(id)d") % {"id": version.id}, reason.strip()]))
    audit.record(action, version, by=by, detail=detail)
