"""What the frame around every page shows."""

from typing import Any

from django.http import HttpRequest

from detection.models import Alarm
from feedback.models import Review
from plant import workers
from plant.models import Machine


def context(request: HttpRequest) -> dict[str, Any]:
    if not hasattr(request, "user") or not request.user.is_authenticated:
        return {}
    return {
        "frame": {
            "unseen": Alarm.objects.listed().filter(seen_at=None).count(),
            "waiting": Review.objects.filter(state=Review.State.PENDING).count(),
            "stopped": workers.stopped_queues(),
            "simulated": Machine.objects.filter(simulated=True).exists(),
            "event_number": getattr(request, "event_number", None),
        }
    }
