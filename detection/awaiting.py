"""Waiting for the pretrained network that photos need, so that no one has to restart anything."""

from datetime import timedelta

from django.utils import timezone

from ml_core.photos import weights
from plant.models import Job

RESUME = "chores.resume_photos"
LOOK_EVERY = timedelta(seconds=10)


def look_again() -> bool:
    """If the network is missing, see that it is looked for again soon. Say whether it is."""
    if missing := not weights.at_hand():
        job = Job(task=RESUME, subject_id=0, backlog=True, due_at=timezone.now() + LOOK_EVERY)
        Job.objects.bulk_create([job], ignore_conflicts=True)
    return missing
