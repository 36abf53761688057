"""Waiting for the pretrained network that photos need, so that no one has to restart anything."""

import time
from datetime import timedelta

from django.utils import timezone

from ml_core.photos import weights
from plant.models import Job

RESUME = "chores.resume_photos"
LOOK_EVERY = timedelta(seconds=10)


def look_again() -> bool:
    """If the network is missing, see that it is looked for again soon. Say whether it is."""
    file = weights.find()
    # One that has only just changed may still be being copied.
    if missing := not file or abs(time.time() - file.stat().st_mtime) < LOOK_EVERY.total_seconds():
        job = Job(task=RESUME, subject_id=0, backlog=True, due_at=timezone.now() + LOOK_EVERY)
        Job.objects.bulk_create([job], ignore_conflicts=True)
    return missing
