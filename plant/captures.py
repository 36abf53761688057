"""Taking clips and photos in."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.captures import probe
from ml_core.errors import Refusal
from plant import files, jobs, machines
from plant.models import Capture, Machine
from plant.models.machines import CaptureQuerySet

SCORE = "score.capture"
CLOCK_TOLERANCE = timedelta(minutes=10)
EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # a recorder whose clock was never set says 1970
SAME_LENGTH_S = 0.01


def receive(
    machine: Machine,
    path: Path,
    *,
    name: str,
    source: Capture.Source = Capture.Source.FEED,
    recorded_at: datetime | None = None,
    agent_clip: str = "",
) -> Capture:
    """Store a file and owe it a verdict. A repeat returns the capture that it repeats."""
    now = timezone.now()
    kind, duration_s = probe(path, name)
    latest_start = now + CLOCK_TOLERANCE - timedelta(seconds=duration_s)
    if recorded_at and not EARLIEST <= recorded_at <= latest_start:
        raise Refusal(
            _("%(name)s: it cannot have begun at %(time)s; check the sender's clock")
            % {"name": name, "time": recorded_at.isoformat()}
        )
    sha256 = files.digest(path)
    files.keep(path, sha256)

    with transaction.atomic():
        machines.require_in_service(machines.lock(machine.id))
        same = machine.captures.filter(sha256=sha256).order_by("recorded_at")
        if agent_clip:
            same = of_agent(machine, agent_clip)
        elif recorded_at:
            same = same.filter(recorded_at=recorded_at)
        if earlier := same.first():
            if earlier.status == Capture.Status.FAILED:  # whatever failed may have been mended
                earlier.status = Capture.Status.QUEUED
                earlier.save(update_fields=["status"])
                jobs.enqueue(SCORE, earlier.id)
            if earlier.cleared:
                note_file(earlier, sha256)
            return earlier
        capture = machine.captures.create(
            kind=kind,
            source=source,
            name=name[-255:],
            sha256=sha256,
            agent_clip=agent_clip,
            duration_s=duration_s,
            received_at=now,
            recorded_at=recorded_at or now,
            timed=recorded_at is not None,
        )
        jobs.enqueue(SCORE, capture.id)
    return capture


def of_agent(machine: Machine, agent_clip: str) -> CaptureQuerySet:
    """The one that an edge agent knows by that id, if it has come."""
    return machine.captures.filter(agent_clip=agent_clip, agent_clip__gt="")  # as its index has it


def supply(capture: Capture, path: Path) -> None:
    """Give a clip that came as a verdict its sound. One that has a file keeps it."""
    kind, duration_s = probe(path, capture.name)
    if kind != capture.kind or abs(duration_s - capture.duration_s) > SAME_LENGTH_S:
        raise Refusal(_("%(name)s: this is not the sound that was judged") % {"name": capture.name})
    files.keep(path, sha256 := files.digest(path))
    note_file(capture, sha256)


def note_file(capture: Capture, sha256: str) -> None:
    """These bytes have just been stored. They become its file, unless it has had other ones."""
    own = Capture.objects.filter(id=capture.id, sha256__in=["", sha256])
    if own.update(sha256=sha256, cleared=False):
        capture.sha256, capture.cleared = sha256, False
