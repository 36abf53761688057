"""When a checkup falls due, and the job that sees to it."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models import Deployment
from feedback.models import Label
from plant import jobs, processes
from plant.models import Action, AuditEntry

EXAMINE = "train.checkups"
NEWS = (  # beside new and withdrawn labels
    *(Action.IMPORTED, Action.IMPORT_UNDONE, Action.REPAIRED, Action.TAUGHT, Action.LOOKED_AGAIN),
    *(Action.OVERRODE, Action.RETURNED, Action.WITHDREW, Action.CLOSED),
)


def ask_for() -> None:
    """It costs one row. The job itself finds out whether anything is due."""
    jobs.enqueue(EXAMINE, 0, backlog=True, soon=False)


def supervise(_subject: int) -> None:
    """In a process of its own, so that the models' memory comes back."""
    if due().exists():
        failure = _("The checkup stopped (exit code %d).")
        processes.run("feedback.trainer", "checkups", failure=failure)


def due() -> QuerySet[Deployment]:
    """Those with news first, since someone may be waiting for the next question."""
    made_at = OuterRef("checkup__made_at")
    relabelled = Label.objects.filter(
        Q(created_at__gt=made_at) | Q(withdrawn_at__gt=made_at),
        machine=OuterRef("machine"),
        kind=OuterRef("kind"),
    )
    happened = AuditEntry.objects.filter(
        machine=OuterRef("machine"), id__gt=OuterRef("checkup__audited_to"), action__in=NEWS
    )
    fresh = Q(checkup__version=F("version"), checkup__due_at__gt=timezone.now())
    return (
        Deployment.objects.filter(machine__retired_at=None)
        .alias(news=Exists(happened) | Exists(relabelled))
        .filter(Q(checkup=None) | ~fresh | Q(news=True))
        .order_by("-news", F("checkup__made_at").asc(nulls_first=True))
    )
