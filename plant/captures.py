"""Taking clips in."""

from datetime import datetime, timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.sound import reading
from plant import files, jobs, machines
from plant.models import Capture, Machine

SCORE = "score.capture"
CLOCK_TOLERANCE = timedelta(minutes=10)
EARLIEST_YEAR = 1971  # a recorder whose clock was never set says 1970


def receive(
    machine: Machine,
    path: Path,
    *,
    name: str,
    source: Capture.Source = Capture.Source.FEED,
    recorded_at: datetime | None = None,
) -> Capture:
    """Store a clip and owe it a verdict. A repeat returns the capture that it repeats."""
    now = timezone.now()
    if recorded_at and (recorded_at > now + CLOCK_TOLERANCE or recorded_at.year < EARLIEST_YEAR):
        raise Refusal(
            _("%(name)s: it cannot have been recorded at %(time)s; check the sender's clock")
            % {"name": name, "time": recorded_at.isoformat()}
        )
    duration_s = reading.probe(path, name)
    sha256 = files.digest(path)
    files.keep(path, sha256)

    with transaction.atomic():
        machines.lock(machine.id)
        same = machine.captures.filter(sha256=sha256).order_by("id")
        if earlier := (same.filter(recorded_at=recorded_at) if recorded_at else same).first():
            return earlier
        capture = machine.captures.create(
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
