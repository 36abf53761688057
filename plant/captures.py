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

SCORE = "score.capture"
CLOCK_TOLERANCE = timedelta(minutes=10)
EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # a recorder whose clock was never set says 1970


def receive(
    machine: Machine,
    path: Path,
    *,
    name: str,
    source: Capture.Source = Capture.Source.FEED,
    recorded_at: datetime | None = None,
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
        if earlier := (same.filter(recorded_at=recorded_at) if recorded_at else same).first():
            if earlier.status == Capture.Status.FAILED:  # whatever failed may have been mended
                earlier.status = Capture.Status.QUEUED
                earlier.save(update_fields=["status"])
                jobs.enqueue(SCORE, earlier.id)
            return earlier
        capture = machine.captures.create(
            kind=kind,
            source=source,
            name=name[-255:],
            sha256=sha256,
            duration_s=duration_s,
            received_at=now,
            recorded_at=recorded_at or now,
            timed=recorded_at is not None,
        )
        jobs.enqueue(SCORE, capture.id)
    return capture
