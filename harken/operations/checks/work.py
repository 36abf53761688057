"""Whether the work is being done."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from detection import damage
from detection.models import Deployment
from harken.operations import queues
from harken.operations.findings import Finding, fine, problem, warning
from harken.pages.tags import duration
from plant import audit, clock, workers
from plant.captures import CLOCK_TOLERANCE
from plant.models import AuditEntry, Machine

LONGEST_WAIT_S = {"score": 60, "explain": 900, "chores": 120, "train": 86_400}
MOST_SKEW, NEWS = timedelta(seconds=30), timedelta(days=1)


def serving() -> Iterator[Finding]:
    if not (stopped := workers.stopped_queues()):
        yield fine(_("Every queue has a worker."))
    elif len(stopped) < len(workers.QUEUES):
        names = ",".join(stopped)
        advice = _("Read the server's log, or run: harken worker --queues %s") % names
        yield problem(_("No worker takes these queues: %s.") % names, advice)
    else:
        say = problem if Machine.objects.in_service().exists() else warning
        yield say(_("No worker is running, so nothing is watched."), _("Run: harken serve"))


def waiting() -> Iterator[Finding]:
    found = queues.survey()
    behind = [each for each in found if each.waited_s > LONGEST_WAIT_S.get(each.name, 0)]
    for each in behind:
        about = {"name": each.name, "time": duration(each.waited_s), "count": each.waiting}
        yield problem(
            _("The %(name)s queue is %(time)s behind, with %(count)d waiting.") % about,
            _("If that does not shrink, run: harken worker --queues %(name)s") % about,
        )
    if failed := sum(each.failed for each in found):
        said = ngettext("%d job was given up.", "%d jobs were given up.", failed) % failed
        unwatched = queues.given_up().filter(
            task__startswith="score.", due_at__gt=clock.now() - NEWS
        )
        say = problem if unwatched.exists() else warning  # as for a table that cannot be read
        yield say(said, _("Under Setup, System, see why, mend that, and try again."))
    if not behind and not failed:
        yield fine(_("No job is late, or given up."))


def models() -> Iterator[Finding]:
    for version in (damaged := damage.found()):
        about = {"version": version, "folder": version.folder_name}
        yield problem(
            _("%(version)s is live, but its model %(folder)s is missing or damaged.") % about,
            _("Put that folder back from a backup. Or, under Models, roll back or retrain."),
        )
    if not damaged and Deployment.objects.exists():
        yield fine(_("The live models are whole."))


def time() -> Iterator[Finding]:
    advice = _("Have every host set its clock by NTP.")
    newest = AuditEntry.objects.values_list("at", flat=True).first()
    if (skew := abs(clock.now() - timezone.now())) > MOST_SKEW:
        said = _("This host's clock and the database's are %s apart.")
        yield problem(said % duration(skew.total_seconds()), advice)
    elif newest and newest > timezone.now() + CLOCK_TOLERANCE:
        said = _("The clock has gone back: something was recorded at %s.")
        yield problem(said % audit.wall_clock(newest), advice)
    else:
        yield fine(_("The clock agrees with the records."))
